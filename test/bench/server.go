package main

import (
	"bytes"
	"fmt"
	"net"
	"net/http"
	"os/exec"
	"strconv"
	"time"
)

// A server is a process that runs until it is stopped.
type server struct{ cmd *exec.Cmd }

// start returns once ready has no error.
func start(cmd *exec.Cmd, ready func() error) (server, error) {
	var output bytes.Buffer
	cmd.Stdout, cmd.Stderr = &output, &output
	if err := cmd.Start(); err != nil {
		return server{}, err
	}
	s := server{cmd}
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(200 * time.Millisecond) {
		err := ready()
		if err == nil {
			return s, nil
		}
		if time.Now().After(deadline) {
			s.stop()
			return server{}, fmt.Errorf("%s is not ready: %w\n%s", cmd, err, &output)
		}
	}
}

func (s server) stop() {
	_ = s.cmd.Process.Kill()
	_ = s.cmd.Wait() // It reports the kill.
}

func freePorts(n int) (ports []string, _ error) {
	for range n {
		listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
		if err != nil {
			return nil, err
		}
		defer func() { _ = listener.Close() }()
		ports = append(ports, strconv.Itoa(listener.Addr().(*net.TCPAddr).Port))
	}
	return ports, nil
}

func get(url string) error {
	response, err := http.Get(url)
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("%s: %s", url, response.Status)
	}
	return nil
}
