// Yardstick measures any OpenAI-compatible proxy from outside, so that
// Signalbox, its peers and plain nginx are all timed on the same work.
package main

import (
	"fmt"
	"os"
)

func main() {
	commands := map[string]func([]string) error{
		"overhead": runOverhead,
		"console":  runConsole,
		"backend":  runBackend,
		"load":     runLoad,
		"routing":  runRouting,
		"fleet":    runFleet,
		"agents":   runAgents,
	}
	if len(os.Args) < 2 || commands[os.Args[1]] == nil {
		fmt.Fprintln(os.Stderr, "usage: yardstick overhead|console|routing|backend|load|fleet|agents [-h]")
		os.Exit(2)
	}
	if err := commands[os.Args[1]](os.Args[2:]); err != nil {
		fmt.Fprintln(os.Stderr, "yardstick:", err)
		os.Exit(1)
	}
}
