//go:build unix

// Bench times overheard beside betterleaks on the same files, in one run.
package main

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"io"
	"io/fs"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"syscall"
	"time"
)

func main() {
	var b bench
	flag.StringVar(&b.overheard, "overheard", "bin/overheard", "the program to time")
	flag.StringVar(&b.betterleaks, "betterleaks", "betterleaks", "the peer")
	flag.StringVar(&b.gitleaks, "gitleaks", "gitleaks", "the peer of the guard's hooks")
	flag.StringVar(&b.corpus, "corpus", "", "a folder of transcripts to audit, instead of all the parts")
	flag.Float64Var(&b.scale, "scale", 1, "multiplies the size of what is generated")
	flag.IntVar(&b.rounds, "rounds", 3, "how often each command runs")
	only := flag.String("only", "", "the parts to run, with commas between them")
	keep := flag.String("write", "", "write the generated corpora into this folder, and time nothing")
	fetch := flag.String("fetch", "", "be the client of the part run, for this URL")
	flag.Parse()
	log.SetFlags(0)
	if *fetch != "" {
		if err := fetchAll(*fetch); err != nil {
			log.Fatal(err)
		}
		return
	}
	if err := b.run(*only, *keep); err != nil {
		log.Fatal(err)
	}
}

type bench struct {
	overheard, betterleaks, gitleaks string
	corpus, scratch                  string
	scale                            float64
	rounds                           int
}

type part struct {
	name string
	run  func() error
}

func (b *bench) run(only, keep string) (err error) {
	if b.scratch, err = os.MkdirTemp("", "overheard-bench-"); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(b.scratch)) }()
	if b.corpus != "" {
		return b.audits(corpus{name: "given", about: b.corpus})
	}
	var parts []part
	for _, c := range b.corpora() {
		if keep != "" {
			parts = append(parts, part{c.name, func() error { return c.write(filepath.Join(keep, c.name)) }})
		} else {
			parts = append(parts, part{c.name, func() error { return b.audits(c) }})
		}
	}
	if keep == "" {
		parts = append(parts, part{"sightings", b.sightings}, part{"triage", b.triage}, part{"reports", b.reports}, part{"merge", b.merges}, part{"scrub", b.scrubs}, part{"guard", b.hooks}, part{"scan", b.scans}, part{"run", b.proxy})
	}
	if only != "" {
		parts = slices.DeleteFunc(parts, func(p part) bool { return !slices.Contains(strings.Split(only, ","), p.name) })
	}
	if len(parts) == 0 {
		return errors.New("no part has that name; docs/speed.md lists them")
	}
	for _, part := range parts {
		if err := part.run(); err != nil {
			return err
		}
	}
	return nil
}

// A timed is one of overheard's commands, with what has to be done before each run of it.
type timed struct {
	name, input string
	args        []string
	before      func() error
}

func (b *bench) time(command timed) error {
	var runs []result
	for range b.rounds {
		if command.before != nil {
			if err := command.before(); err != nil {
				return err
			}
		}
		runs = append(runs, b.measure(command.input, b.overheard, command.args...))
	}
	middle := median(runs)
	fmt.Printf("%-28s %s\n", command.name, middle)
	return middle.err
}

type result struct {
	took   time.Duration
	busy   time.Duration // of all cores together
	peak   int64         // bytes
	output string
	err    error
}

func (r result) String() string {
	return fmt.Sprintf("%7.3f s on %.1f cores %5d MB of memory", r.took.Seconds(), r.busy.Seconds()/r.took.Seconds(), r.peak/1e6)
}

// command gives a program a home of its own.
func (b *bench) command(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	cmd.Env = []string{"HOME=" + b.scratch, "OVERHEARD_HOME=" + filepath.Join(b.scratch, "state"), "PATH=" + os.Getenv("PATH")}
	return cmd
}

func (b *bench) measure(input, program string, args ...string) result {
	// On Linux a child starts with its parent's peak of memory, unless that is reset.
	debug.FreeOSMemory()
	_ = os.WriteFile("/proc/self/clear_refs", []byte("5"), 0)
	return b.spawn(input, program, args...)
}

// spawn is measure for when only the time counts.
func (b *bench) spawn(input, program string, args ...string) result {
	var output bytes.Buffer
	cmd := b.command(program, args...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(input), &output, &output
	start := time.Now()
	if err := cmd.Run(); err != nil {
		return result{err: fmt.Errorf("%s %s: %w\n%s", program, args[0], err, &output)}
	}
	r := result{took: time.Since(start), busy: cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime(), output: output.String()}
	if usage, ok := cmd.ProcessState.SysUsage().(*syscall.Rusage); ok {
		if r.peak = usage.Maxrss; runtime.GOOS != "darwin" {
			r.peak *= 1024
		}
	}
	return r
}

// median returns the run of median time with the highest peak of all, or a run that failed.
func median(runs []result) result {
	slices.SortFunc(runs, func(a, b result) int { return int(a.took - b.took) })
	middle := runs[len(runs)/2]
	for _, run := range runs {
		middle.peak, middle.err = max(middle.peak, run.peak), errors.Join(middle.err, run.err)
	}
	return middle
}

// readAll brings a folder's files into the page cache, and returns their size.
func readAll(folder string) (size float64, err error) {
	err = filepath.WalkDir(folder, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		file, err := os.Open(path)
		if err != nil {
			return err
		}
		n, err := io.Copy(io.Discard, file)
		size += float64(n)
		return errors.Join(err, file.Close())
	})
	return size, err
}
