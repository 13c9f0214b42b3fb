package main

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"syscall"
	"time"
)

// sample is one run of a process.
type sample struct {
	wall   time.Duration
	cpu    time.Duration
	peak   int64 // Resident bytes.
	read   int64 // Bytes.
	stdout []byte
}

func measure(dir, program string, args ...string) (sample, error) {
	return workload{dir: dir}.measure(program, args...)
}

func (w workload) command(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Env = w.dir, append(os.Environ(), w.env...)
	return cmd
}

func (w workload) measure(program string, args ...string) (sample, error) {
	var stdout, stderr bytes.Buffer
	cmd := w.command(program, args...)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	before, start := bytesRead(), time.Now()
	if err := cmd.Run(); err != nil {
		return sample{}, fmt.Errorf("%s: %w\n%s%s", cmd, err, &stdout, &stderr)
	}
	s := sample{wall: time.Since(start), read: bytesRead() - before, stdout: stdout.Bytes()}
	s.cpu = cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
	if usage, ok := cmd.ProcessState.SysUsage().(*syscall.Rusage); ok {
		if s.peak = usage.Maxrss; runtime.GOOS == "linux" {
			s.peak <<= 10
		}
	}
	return s, nil
}

type samples []sample

func (s samples) seconds() float64 {
	return s.median(func(one sample) time.Duration { return one.wall })
}

func (s samples) cpuSeconds() float64 {
	return s.median(func(one sample) time.Duration { return one.cpu })
}

func (s samples) median(of func(sample) time.Duration) float64 {
	times := make([]time.Duration, len(s))
	for i := range s {
		times[i] = of(s[i])
	}
	slices.Sort(times)
	return times[len(times)/2].Seconds()
}

// bytesRead counts what this process and its ended children have read, from files and sockets. Only Linux says.
func bytesRead() (n int64) {
	counters, _ := os.ReadFile("/proc/self/io")
	_, _ = fmt.Sscanf(string(counters), "rchar: %d", &n)
	return n
}

// peakMB is the highest of all runs, since a limit on memory must hold every time.
func (s samples) peakMB() int64 {
	var peak int64
	for _, one := range s {
		peak = max(peak, one.peak)
	}
	return peak / 1e6
}
