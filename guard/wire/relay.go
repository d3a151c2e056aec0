package wire

import (
	"bytes"
	"errors"
	"io"
	"os"
	"os/exec"
	"syscall"
	"time"
)

// Relayed is set for a shell whose output is filtered already.
const Relayed = "OVERHEARD_RELAYED"

// A Relay passes a command's output through the resident process as it comes.
type Relay struct {
	Resident Resident
	Session  string
	Out      io.Writer

	before, pending []byte
	private         *Line // to a process of its own, where the resident one is out of reach
	failure         error
}

// room takes all that a pipe can hold in one read.
const room = 1 << 20

// Run runs a shell, and returns its exit status once all that it printed is passed on.
func (r *Relay) Run(shell []string) (status int, err error) {
	output, input, err := os.Pipe()
	if err != nil {
		return 0, err
	}
	cmd := exec.Command(shell[0], shell[1:]...)
	cmd.Env, cmd.Stdin, cmd.Stdout, cmd.Stderr = append(os.Environ(), Relayed+"=1"), os.Stdin, input, input
	if err := errors.Join(cmd.Start(), input.Close()); err != nil {
		return 0, err
	}
	ended := make(chan struct{})
	go func() {
		_ = cmd.Wait() // the status is read below
		_ = output.SetReadDeadline(time.Now())
		close(ended)
	}()
	buffer := make([]byte, room)
	err = r.copy(output, buffer)
	<-ended
	// What is left in the pipe fits in one read. If it then has no end, the shell has left a job behind.
	for try := 0; try < 3 && !errors.Is(err, io.EOF); try++ {
		var n int
		_ = output.SetReadDeadline(time.Now().Add(15 * time.Millisecond))
		n, err = output.Read(buffer)
		r.pending = append(r.pending, buffer[:n]...)
	}
	if r.send(true); errors.Is(err, io.EOF) {
		err = nil
	} else {
		err = r.handOver(output)
	}
	if wait, ok := cmd.ProcessState.Sys().(syscall.WaitStatus); ok && wait.Signaled() {
		return 128 + int(wait.Signal()), err
	}
	return cmd.ProcessState.ExitCode(), err
}

// handOver leaves a filter behind for the job, which would otherwise die at its next word.
func (r *Relay) handOver(output *os.File) error {
	words := append(r.Resident.Words(Sibling(HookProgram)), "filter", r.Session)
	cmd := exec.Command(words[0], words[1:]...)
	cmd.Stdin, cmd.Stdout = output, r.Out
	return cmd.Start()
}

// Filter passes on all of a stream.
func (r *Relay) Filter(in io.Reader) error {
	err := r.copy(in, make([]byte, room))
	if r.send(true); errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

// copy holds back a line until it is whole, as a value may be cut anywhere.
func (r *Relay) copy(in io.Reader, buffer []byte) error {
	for {
		n, err := in.Read(buffer)
		if r.pending = append(r.pending, buffer[:n]...); err != nil {
			return err
		}
		if bytes.ContainsAny(buffer[:n], "\n\r") || len(r.pending) > 2*room {
			r.send(false)
		}
		// But a short line that ends in a space may be a question, for which the command now waits.
		if len(r.pending) < 256 && bytes.HasSuffix(r.pending, []byte(" ")) && !bytes.Contains(r.pending, []byte("---")) {
			r.send(true)
		}
	}
}

func (r *Relay) send(last bool) {
	const context = 4 << 10
	if len(r.pending) == 0 {
		return
	}
	var reply Reply
	if r.failure == nil {
		if reply, r.failure = r.ask(Request{Verb: Filter, Session: r.Session, Before: r.before, Body: r.pending, Last: last}); r.failure != nil {
			r.tellFailure()
		}
	}
	if r.failure != nil {
		if reply = (Reply{Taken: len(r.pending)}); r.Resident.LetsThrough() {
			reply.Body = r.pending
		}
	}
	_, _ = r.Out.Write(reply.Body) // the command must not stall on a reader that has gone
	r.before = append(r.before, r.pending[max(reply.Taken-context, 0):reply.Taken]...)
	r.before, r.pending = r.before[max(len(r.before)-context, 0):], r.pending[:copy(r.pending, r.pending[reply.Taken:])]
}

func (r *Relay) tellFailure() {
	outcome := "The command runs, and the rest of its output is withheld."
	if r.Resident.LetsThrough() {
		outcome = "This output is not checked, as the settings choose."
	}
	_, _ = io.WriteString(r.Out, failure(r.failure, outcome)+"\n")
}

func (r *Relay) ask(request Request) (Reply, error) {
	if r.private == nil {
		reply, err := r.Resident.Ask(request)
		if !errors.Is(err, errShutOut) {
			return reply, err
		}
		cmd := r.Resident.command("serve", "--alone")
		requests, _ := cmd.StdinPipe() // Start fails too if these do
		replies, _ := cmd.StdoutPipe()
		if err := cmd.Start(); err != nil {
			return reply, err
		}
		r.private = new(NewLine(replies, requests))
	}
	reply, err := r.private.ask(&request)
	return reply, errors.Join(err, reply.err())
}
