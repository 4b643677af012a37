package main

import (
	_ "embed"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"time"
)

//go:embed nginx.conf
var nginxConfig []byte

const (
	backendAddress    = "127.0.0.1:19001" // as in nginx.conf
	compatibleAddress = "127.0.0.1:19002" // a back end without Ollama's routes
	vastAddress       = "127.0.0.1:19003" // one like that, whose model takes any prompt
	nginxAddress      = "127.0.0.1:19100"
	signalboxAddress  = "127.0.0.1:19200"
	chatPath          = "/v1/chat/completions"
)

// A bench runs proxies on core 1; the back ends and the load share core 0.
type bench struct {
	self, signalbox, folder, config string
	rounds                          int
	span                            time.Duration
	works                           string
	gateways                        []string // the chat endpoints of others, which are running already

	running []*exec.Cmd
}

// A subject is a proxy to measure.
type subject struct {
	name, url string
	pid       int
}

// measure returns a command that runs benchmarks, in turn, in front of the back ends.
func measure(name string, benchmarks ...func(*bench) error) func([]string) error {
	return func(args []string) (err error) {
		b, flags := new(bench), flag.NewFlagSet(name, flag.ExitOnError)
		flags.StringVar(&b.signalbox, "signalbox", "signalbox", "the program to measure")
		flags.StringVar(&b.config, "config", "", "a line to add to its config")
		flags.IntVar(&b.rounds, "rounds", 3, "runs of each measurement, of which the median counts")
		flags.DurationVar(&b.span, "for", 4*time.Second, "how long each run measures")
		flags.StringVar(&b.works, "work", "small,agent,burst,paced", "the workloads to run")
		flags.Func("gateway", "the chat endpoint of another gateway, running on core 1 in front of "+backendAddress+"; may be repeated", func(url string) error {
			b.gateways = append(b.gateways, url)
			return nil
		})
		_ = flags.Parse(args) // it exits on an error
		if b.self, err = os.Executable(); err != nil {
			return err
		}
		if b.folder, err = os.MkdirTemp("", "yardstick"); err != nil {
			return err
		}
		defer os.RemoveAll(b.folder)
		defer b.stopAfter(0)

		if !listens(backendAddress) { // else the user has started one, for their gateways to find
			_, err = b.start(backendAddress, "0", b.self, "backend")
		}
		if _, other := b.start(compatibleAddress, "0", b.self, "backend", "-ollama=false", "-port=19002"); err != nil || other != nil {
			return errors.Join(err, other)
		}
		backends := len(b.running)
		for _, benchmark := range benchmarks {
			err = errors.Join(err, benchmark(b))
			b.stopAfter(backends)
			fmt.Println()
		}
		return err
	}
}

func (b *bench) start(address, core string, command ...string) (pid int, err error) {
	process, err := launch(address, core, command)
	if err != nil {
		return 0, err
	}
	b.running = append(b.running, process)
	return process.Process.Pid, nil
}

// stopAfter ends all but the first processes that were started.
func (b *bench) stopAfter(count int) {
	for _, process := range b.running[count:] {
		stop(process)
	}
	b.running = b.running[:count]
}

// command runs Signalbox in front of a back end, as a provider of the kind.
func (b *bench) command(kind, backend, address string) ([]string, error) {
	folder, err := os.MkdirTemp(b.folder, kind)
	config, path := fmt.Sprintf("providers: [{name: bench, type: %s, url: 'http://%s', locality: local}]\n%s", kind, backend, b.config), filepath.Join(folder, "signalbox.yaml")
	return []string{b.signalbox, "--config", path, "--data-dir", folder, "--listen", address}, errors.Join(err, os.WriteFile(path, []byte(config), 0o600))
}

// serve starts a Signalbox of its own, on the next free port.
func (b *bench) serve(kind string) (subject, error) {
	if kind == "ollama" {
		return b.serveBefore(kind, backendAddress)
	}
	return b.serveBefore(kind, compatibleAddress)
}

func (b *bench) serveBefore(kind, backend string) (s subject, err error) {
	address := fmt.Sprint("127.0.0.1:", 19200+len(b.running))
	command, err := b.command(kind, backend, address)
	if err == nil {
		s.pid, err = b.start(address, "1", append(command, "serve")...)
	}
	s.name, s.url = "Signalbox, "+kind, "http://"+address+chatPath
	return s, err
}

func (b *bench) nginx() (s subject, err error) {
	path := filepath.Join(b.folder, "nginx.conf")
	if err = os.WriteFile(path, nginxConfig, 0o600); err == nil {
		s.pid, err = b.start(nginxAddress, "1", "nginx", "-p", b.folder, "-c", path, "-e", "stderr")
	}
	s.name, s.url = "nginx", "http://"+nginxAddress+chatPath
	return s, err
}

func (b *bench) load(s subject, work string, conns int) (result figures, err error) {
	load := pinned("0", b.self, "load", "-url", s.url, "-work", work, "-conns", fmt.Sprint(conns), "-for", b.span.String(), "-pid", fmt.Sprint(s.pid))
	load.Stderr = os.Stderr
	line, err := load.Output()
	if err != nil {
		return result, fmt.Errorf("%s on %s: %w", work, s.url, err)
	}
	err = json.Unmarshal(line, &result)
	return result, err
}

// compare returns each subject's median CPU for a request. They take turns, so that a slow spell of the machine falls on all.
func (b *bench) compare(subjects []subject, work string, conns int) (medians []float64, err error) {
	costs := make([][]float64, len(subjects))
	for range b.rounds {
		for i, s := range subjects {
			result, err := b.load(s, work, conns)
			if err != nil {
				return nil, err
			}
			costs[i] = append(costs[i], result.CPU)
		}
	}
	for _, runs := range costs {
		medians = append(medians, quantile(runs, 0.5))
	}
	return medians, nil
}

func printRow(cells ...string) {
	for _, cell := range cells {
		fmt.Print("| ", cell, " ")
	}
	fmt.Println("|")
}

// printHead starts a table whose columns after the first hold figures.
func printHead(cells ...string) {
	printRow(cells...)
	fmt.Print("|---|")
	for range cells[1:] {
		fmt.Print("--:|")
	}
	fmt.Println()
}
