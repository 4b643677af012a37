package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"signalbox/cmd/internal/dialects"
)

// A target is the most CPU that a workload may cost, as a multiple of nginx's in the same run.
type target struct {
	work           string
	conns          int
	ollama, openAI float64
}

var targets = []target{
	{"small", 32, 3.3, 3.3},
	{"agent", 16, 6.9, 6.9},
	{"burst", 16, 2.2, 1.6},
	{"paced", 100, 1.4, 1.4},
}

func (b *bench) chosen() []target {
	return slices.DeleteFunc(slices.Clone(targets), func(t target) bool { return !slices.Contains(strings.Split(b.works, ","), t.work) })
}

// overhead measures Signalbox through two adapters, and any other gateways, beside nginx.
func (b *bench) overhead() error {
	floor, err1 := b.nginx()
	viaOllama, err2 := b.serve("ollama")
	viaOpenAI, err3 := b.serve("openai")
	if err := errors.Join(err1, err2, err3); err != nil {
		return err
	}
	subjects := []subject{floor, viaOllama, viaOpenAI}
	for _, url := range b.gateways {
		endpoint, err := loopbackURL(url)
		if err != nil {
			return err
		}
		pid, name, err := listener(endpoint.Port())
		if err != nil {
			return err
		}
		subjects = append(subjects, subject{name, url, pid})
	}

	head, memory := []string{"µs (× nginx)", "Target"}, []string{"Peak memory, MB", "50"}
	for _, s := range subjects {
		head = append(head, s.name)
	}
	printHead(head...)
	for _, t := range b.chosen() {
		costs, err := b.compare(subjects, t.work, t.conns)
		if err != nil {
			return err
		}
		goal := strings.Join(slices.Compact([]string{fmt.Sprint(t.ollama), fmt.Sprint(t.openAI)}), ", ")
		printRow(append([]string{"`" + t.work + "`", goal}, withRatios(costs)...)...)
	}
	for _, s := range subjects {
		memory = append(memory, fmt.Sprint(peakRSS(s.pid)>>20))
	}
	printRow(memory...)
	return nil
}

// withRatios gives each cost after the first as a multiple of that too.
func withRatios(costs []float64) []string {
	cells := []string{fmt.Sprintf("%.0f", costs[0])}
	for _, cost := range costs[1:] {
		cells = append(cells, fmt.Sprintf("%.0f (%.2f)", cost, cost/costs[0]))
	}
	return cells
}

// dialects measures the same work in each dialect, on each type of provider.
func (b *bench) dialects() error {
	head, paths := []string{"µs (× chat)"}, []string{}
	for _, d := range append(dialects.All(), dialects.Dialect{Name: "completions", Path: "/v1/completions"}) {
		head, paths = append(head, d.Name), append(paths, d.Path)
	}
	printHead(head...)
	for _, kind := range []string{"ollama", "openai", "anthropic"} {
		server, err := b.serve(kind)
		if err != nil {
			return err
		}
		var subjects []subject
		for _, path := range paths {
			if kind != "anthropic" || path != "/v1/completions" {
				subjects = append(subjects, subject{url: strings.TrimSuffix(server.url, chatPath) + path, pid: server.pid})
			}
		}
		for _, t := range b.chosen() {
			if t.work == "paced" { // which measures waking up, the same in every dialect
				continue
			}
			costs, err := b.compare(subjects, t.work, t.conns)
			if err != nil {
				return err
			}
			printRow(append([]string{kind + ", `" + t.work + "`"}, withRatios(costs)...)...)
		}
	}
	return nil
}

// sizes shows how the cost grows with a request, with a batch and with the streams that are open. Each gets a new process, for its peak memory.
func (b *bench) sizes() error {
	if _, err := b.start(vastAddress, "0", b.self, "backend", "-ollama=false", "-vast", "-port=19003"); err != nil {
		return err
	}
	printHead("Workload", "At once", "CPU for each, ms", "Peak memory, MB")
	for _, size := range []target{{work: "agent-1MB", conns: 1}, {work: "agent-10MB", conns: 1}, {work: "embed-256", conns: 1}, {work: "embed-2048", conns: 1}, {work: "held", conns: 5000}} {
		server, err := b.serveBefore("openai", vastAddress)
		if err != nil {
			return err
		}
		if strings.HasPrefix(size.work, "embed") {
			server.url = strings.TrimSuffix(server.url, chatPath) + "/v1/embeddings"
		}
		result, err := b.load(server, size.work, size.conns)
		if b.stopAfter(len(b.running) - 1); err != nil {
			return err
		}
		printRow("`"+size.work+"`", fmt.Sprint(size.conns), fmt.Sprintf("%.1f", result.CPU/1000), fmt.Sprint(result.PeakMemory))
	}
	return nil
}
