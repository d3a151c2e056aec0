package sandbox

import (
	"errors"
	"net"
	"os"
	"os/exec"
	"os/signal"
	"syscall"

	"golang.org/x/term"
)

const sandboxExec = "/usr/bin/sandbox-exec"

// Check says what is missing if there is no sandbox.
func Check() error {
	if _, err := exec.LookPath(sandboxExec); err != nil {
		return errors.New("there is no sandbox, so nothing was run\n" + sandboxExec + " is a part of macOS")
	}
	return nil
}

// Run returns the command's exit status.
func (s *Sandbox) Run([]string) (status int, err error) {
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		return 0, err
	}
	go s.Serve(listener)
	cmd := exec.Command(sandboxExec, append([]string{"-p", s.Seatbelt(listener.Addr().(*net.TCPAddr).Port), "--"}, s.Command...)...)
	cmd.Dir, cmd.Env, cmd.Stdin, cmd.Stdout, cmd.Stderr = s.Dir, append(s.Env, proxyVariables(listener)...), os.Stdin, s.Stdout, s.Stderr
	signals := make(chan os.Signal, 8)
	signal.Notify(signals, syscall.SIGINT, syscall.SIGQUIT, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGUSR1, syscall.SIGUSR2)
	defer signal.Stop(signals)
	if err := cmd.Start(); err != nil {
		return 0, err
	}
	go func() {
		for received := range signals {
			// A terminal sends these two to the command itself.
			if received != syscall.SIGINT && received != syscall.SIGQUIT || !term.IsTerminal(int(os.Stdin.Fd())) {
				_ = cmd.Process.Signal(received)
			}
		}
	}()
	_ = cmd.Wait() // the status tells all
	return statusOf(cmd.ProcessState), nil
}
