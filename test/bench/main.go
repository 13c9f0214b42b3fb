// Command bench measures the built daybook as a whole process, and prints Markdown tables.
package main

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
)

type bench struct {
	daybook string
	tools   string
	logs    string
	dir     string
	runs    int
}

type suite struct {
	name string
	run  func(*bench) error
}

var suites = []suite{
	{"peer", (*bench).peer}, {"scale", (*bench).scale}, {"workers", (*bench).workers},
	{"backfill", (*bench).backfill}, {"edits", (*bench).edits}, {"days", (*bench).manyDays},
	{"archive", (*bench).archive}, {"ticks", (*bench).ticks}, {"rules", (*bench).rules}, {"erase", (*bench).erase},
}

// groups are names for several suites.
var groups = map[string][]string{"privacy": {"rules", "erase"}}

func main() {
	b := new(bench)
	flag.StringVar(&b.daybook, "daybook", "bin/daybook", "the binary to measure, with daybook-worker beside it")
	flag.StringVar(&b.tools, "tools", ".tools", "where the Makefile has installed the peers and the S3 server")
	flag.StringVar(&b.logs, "logs", "", "a folder that keeps the generated loads for the next time")
	flag.IntVar(&b.runs, "runs", 3, "how often to repeat each measurement")
	flag.Parse()
	if err := b.run(flag.Args()); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func (b *bench) run(names []string) (err error) {
	if b.runs < 1 {
		return errors.New("-runs must be 1 or more")
	}
	for i, name := range slices.Backward(names) {
		if group, ok := groups[name]; ok {
			names = slices.Concat(names[:i], group, names[i+1:])
		} else if !slices.ContainsFunc(suites, func(s suite) bool { return s.name == name }) {
			return fmt.Errorf("there is no suite %q", name)
		}
	}
	if b.dir, err = os.MkdirTemp("", "daybook-bench-"); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(b.dir)) }()
	b.logs = cmp.Or(b.logs, filepath.Join(b.dir, "logs"))
	for _, path := range []*string{&b.daybook, &b.tools, &b.logs} {
		if *path, err = filepath.Abs(*path); err != nil {
			return err
		}
	}
	fmt.Printf("%s/%s, %d cores, median of %d runs\n", runtime.GOOS, runtime.GOARCH, runtime.NumCPU(), b.runs)
	for _, s := range suites {
		if len(names) == 0 || slices.Contains(names, s.name) {
			fmt.Println()
			if err := s.run(b); err != nil {
				return fmt.Errorf("%s: %w", s.name, err)
			}
		}
	}
	return nil
}
