// Package resident is the process that answers the hooks, so that none pays for loading the rules.
package resident

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gofrs/flock"

	"overheard/detect"
	"overheard/guard"
	"overheard/guard/client"
	"overheard/guard/install"
	"overheard/guard/vault"
	"overheard/guard/wire"
	"overheard/internal/config"
	"overheard/internal/secret"
	"overheard/schedule"
)

type server struct {
	guard *guard.Guard
	// broken says why there is no guard. The process stays to say so.
	broken error
	files  config.Files
	build  string
	leave  context.CancelFunc

	busy     atomic.Int64
	lastSeen atomic.Int64
	notices  sync.WaitGroup
}

// Serve answers until it has been idle, its program has been replaced, or it is told to stop.
func Serve(ctx context.Context, files config.Files, idle time.Duration) error {
	go detect.Prepare()
	s := &server{files: files}
	var err error
	if s.build, err = wire.Build(); err != nil {
		return err
	}
	// The folder is the socket's only protection.
	if err := errors.Join(os.MkdirAll(files.Guard, 0o700), os.Chmod(files.Guard, 0o700), os.Chdir(files.Guard)); err != nil {
		return err
	}
	lock, err := takeOver(ctx)
	if err != nil {
		return err
	}
	defer func() { _ = lock.Close() }()
	s.guard, s.broken = guard.Open(files)
	_ = os.Remove(wire.Socket) // one that was killed left it
	listener, err := net.Listen("unix", wire.Socket)
	if err != nil {
		return err
	}
	ctx, s.leave = context.WithCancel(ctx)
	context.AfterFunc(ctx, func() { _ = listener.Close() })
	s.lastSeen.Store(time.Now().UnixNano())
	go s.watch(ctx, idle)

	var conns sync.WaitGroup
	for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
		conns.Go(func() {
			defer func() { _ = conn.Close() }()
			_ = conn.SetDeadline(time.Now().Add(wire.Patience)) // the hook has given up by then
			s.serveOne(wire.NewLine(conn, conn))
		})
	}
	s.leave()
	conns.Wait()
	if s.notices.Wait(); s.guard == nil {
		return nil
	}
	return s.guard.Close()
}

// takeOver waits for the process before it to finish.
func takeOver(ctx context.Context) (*flock.Flock, error) {
	ctx, cancel := context.WithTimeout(ctx, wire.Patience)
	defer cancel()
	lock := flock.New(lockFile)
	if _, err := lock.TryLockContext(ctx, 5*time.Millisecond); err != nil {
		return nil, fmt.Errorf("another resident process is running: %w", err)
	}
	return lock, nil
}

const lockFile = "resident-lock"

// Stop returns once no resident process runs. It changes the working directory.
func Stop(ctx context.Context, resident wire.Resident) error {
	if !resident.Tell(wire.Request{Verb: wire.Stop}) {
		return nil
	}
	lock, err := takeOver(ctx)
	if err != nil {
		return err
	}
	return lock.Close()
}

func (s *server) watch(ctx context.Context, idle time.Duration) {
	tidied := time.Now()
	for tick := time.Tick(min(time.Second, idle)); ctx.Err() == nil; <-tick {
		_, gone := os.Stat(filepath.Join(s.files.Guard, wire.Socket))
		if gone != nil || s.busy.Load() == 0 && time.Since(time.Unix(0, s.lastSeen.Load())) > idle {
			s.leave()
		}
		if s.guard != nil && time.Since(tidied) > time.Minute {
			tidied, _ = time.Now(), s.guard.Tidy() // what has expired does not resolve anyway
		}
	}
}

// Alone serves one filter in a sandbox, until its input ends.
func Alone(files config.Files, in io.Reader, out io.Writer) {
	s, line := &server{guard: guard.Alone(files), files: files, leave: func() {}}, wire.NewLine(in, out)
	for s.serveOne(line) {
	}
}

func (s *server) serveOne(line wire.Line) bool {
	var request wire.Request
	if line.Decode(&request) != nil {
		return false
	}
	s.busy.Add(1)
	defer func() {
		s.lastSeen.Store(time.Now().UnixNano())
		s.busy.Add(-1)
	}()
	reply, err := s.answer(request)
	if err != nil {
		reply = wire.Reply{Failure: err.Error()}
	}
	return line.Encode(reply) == nil
}

func (s *server) answer(request wire.Request) (reply wire.Reply, err error) {
	defer func() {
		if recover() != nil { // what it says may quote the payload
			err = errors.New("it crashed on this payload")
		}
	}()
	ctx, cancel := context.WithTimeout(context.Background(), wire.Patience-time.Second)
	defer cancel()
	switch {
	case request.Verb == wire.Stop || request.Build != s.build:
		s.leave()
		return wire.Reply{Leaving: true}, nil
	case s.broken != nil:
		s.leave() // the next may fare better
		return reply, s.broken
	case request.Verb == wire.Hook:
		return s.hook(ctx, request)
	}
	origins := map[wire.Verb]guard.Origin{
		wire.Filter: {Client: wire.Claude, Session: request.Session, Tool: "Bash"},
		wire.Put:    {Tool: "guard put"},
		wire.Read:   {Tool: "safe_read", Dir: filepath.Dir(string(request.Body))},
	}
	err = s.guard.Do(ctx, origins[request.Verb], func(c *guard.Call) (err error) {
		switch request.Verb {
		case wire.Filter:
			reply.Body, reply.Taken, err = c.Filter(request.Before, request.Body, request.Last)
		case wire.Read:
			reply.Body, err = c.SafeText(c.Inspect(string(request.Body), guard.LargestFile))
		default:
			var placeholder vault.Placeholder
			placeholder, err = c.Put(secret.New(string(request.Body)))
			reply.Body = []byte(placeholder)
		}
		return err
	})
	return reply, err
}

func (s *server) hook(ctx context.Context, request wire.Request) (reply wire.Reply, err error) {
	c := install.ClientNamed(request.Client)
	if c == nil {
		return reply, errors.New("it knows no such client")
	}
	resident, err := wire.Here()
	if err != nil {
		return reply, err
	}
	from := func(dir string) install.Machine {
		return install.Machine{Files: s.files, Resident: resident, Env: request.Env, Dir: dir}
	}
	answer, err := c.Answer(client.Request{
		Request: request, Context: ctx, Guard: s.guard,
		SelfTest: func(dir string) error { return from(dir).SelfTest(ctx, c) },
		Shadow:   func(dir string) string { return from(dir).ShadowFor(c) },
		Notify: func(message string) {
			s.notices.Go(func() {
				ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
				defer cancel()
				_ = schedule.Notice(ctx, message) // the logbook has it too
			})
		},
	})
	return wire.Reply{Body: answer.Bytes(request.Client)}, err
}
