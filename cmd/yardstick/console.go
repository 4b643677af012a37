package main

import (
	"bufio"
	"fmt"
	"io"
	"os/exec"
	"strings"
	"time"

	"github.com/creack/pty"
)

// console measures what the console costs, on a 160×45 terminal that answers no query.
func (b *bench) console() error {
	var serving, open, frozen []int
	var firstFrames []time.Duration
	for range b.rounds {
		for _, run := range []struct {
			mode  string
			rates *[]int
		}{{"serve", &serving}, {"open", &open}, {"frozen", &frozen}} {
			process, firstFrame, err := b.startIn(run.mode)
			if err != nil {
				return err
			}
			result, err := b.load(subject{url: "http://" + signalboxAddress + chatPath, pid: process.Process.Pid}, targets[0].work, targets[0].conns)
			if stop(process); err != nil {
				return err
			}
			if *run.rates = append(*run.rates, result.PerSecond); firstFrame > 0 {
				firstFrames = append(firstFrames, firstFrame)
			}
		}
	}

	process, _, err := b.startIn("open")
	if err != nil {
		return err
	}
	defer stop(process)
	const idleSpan = 20 * time.Second
	before := cpuTime(process.Process.Pid)
	time.Sleep(idleSpan)
	idle := (cpuTime(process.Process.Pid) - before).Seconds() / idleSpan.Seconds()

	base := float64(quantile(serving, 0.5))
	fmt.Printf("| Measure | Result |\n|---|--:|\n| First frame | %d ms |\n| CPU when idle | %.2f%% of a core |\n", quantile(firstFrames, 0.5).Milliseconds(), 100*idle)
	fmt.Printf("| Throughput with the console open | %.0f%% |\n| Throughput with the terminal frozen | %.0f%% |\n",
		100*float64(quantile(open, 0.5))/base, 100*float64(quantile(frozen, 0.5))/base)
	return nil
}

// startIn starts Signalbox without a console, with one that is read, or with one that nobody reads after its first frame.
func (b *bench) startIn(mode string) (process *exec.Cmd, firstFrame time.Duration, err error) {
	command, err := b.command("ollama", backendAddress, signalboxAddress)
	if err != nil {
		return nil, 0, err
	}
	if mode == "serve" {
		process, err = launch(signalboxAddress, "1", append(command, "serve"))
		return process, 0, err
	}
	process = pinned("1", command...)
	process.Env = []string{"TERM=xterm-256color", "COLORTERM=truecolor"}
	began := time.Now()
	terminal, err := pty.StartWithSize(process, &pty.Winsize{Rows: 45, Cols: 160})
	if err != nil {
		return nil, 0, err
	}
	for screen := bufio.NewScanner(terminal); !strings.Contains(screen.Text(), "Requests"); {
		if !screen.Scan() {
			stop(process)
			return nil, 0, fmt.Errorf("the console drew nothing: %s", screen.Text())
		}
	}
	firstFrame = time.Since(began)
	go func() { // it ends with the process
		if mode == "frozen" {
			time.Sleep(2 * b.span)
		}
		_, _ = io.Copy(io.Discard, terminal)
		_ = terminal.Close()
	}()
	return process, firstFrame, nil
}
