package main

import (
	"bufio"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"sync"

	"github.com/rogpeppe/go-internal/testscript"
)

func init() {
	scriptCommands["collector"] = startCollector
	scriptCommands["envfile"] = setEnvFromFile
}

// startCollector is "collector [FLAG...]": it runs `guardwire serve` on a free port, which $URL
// then names, until the script ends or says "collector kill". The log goes to collector.log.
func startCollector(ts *testscript.TestScript, _ bool, args []string) {
	if len(args) == 1 && args[0] == "kill" {
		stop, _ := runningCollectors.Load(ts)
		stop.(func())()
		return
	}
	serve := exec.Command("guardwire", append([]string{"serve", "--listen", "127.0.0.1:0"}, args...)...)
	serve.Dir = ts.MkAbs(".")
	for _, name := range []string{"HOME", "USERPROFILE", "GUARDWIRE_ROOT", "SystemRoot"} {
		serve.Env = append(serve.Env, name+"="+ts.Getenv(name))
	}
	log, err := os.Create(ts.MkAbs("collector.log"))
	ts.Check(err)
	defer log.Close()
	serve.Stderr = log
	stdout, err := serve.StdoutPipe()
	ts.Check(err)
	ts.Check(serve.Start())
	stop := func() { _, _ = serve.Process.Kill(), serve.Wait() }
	runningCollectors.Store(ts, stop)
	ts.Defer(stop)
	line, err := bufio.NewReader(stdout).ReadString('\n')
	if err != nil {
		ts.Fatalf("the collector did not start: %s", ts.ReadFile("collector.log"))
	}
	ts.Setenv("URL", strings.TrimSpace(strings.TrimPrefix(line, "Listening on ")))
}

// runningCollectors maps a script to the function that kills its collector.
var runningCollectors sync.Map

// setEnvFromFile is "envfile NAME FILE [REGEXP]": it sets a variable to a file's text, or to the first group of a match in it.
func setEnvFromFile(ts *testscript.TestScript, _ bool, args []string) {
	text := strings.TrimSpace(ts.ReadFile(args[1]))
	if len(args) > 2 {
		match := regexp.MustCompile(args[2]).FindStringSubmatch(text)
		if match == nil {
			ts.Fatalf("no match for %s in %s", args[2], args[1])
		}
		text = match[1]
	}
	ts.Setenv(args[0], text)
}
