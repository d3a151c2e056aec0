package wire

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"time"

	"github.com/gofrs/flock"

	"overheard/internal/config"
)

// Socket is in the guard's folder. Both ends name it from there, as a socket's path has to be short.
const Socket = "socket"

// A Resident is the way to the resident process.
type Resident struct {
	// Home stands in for OVERHEARD_HOME, if it is set.
	Home string
}

// Files returns the paths of the state that the resident process works on.
func (r Resident) Files() (config.Files, error) {
	return config.Installed(cmp.Or(os.Getenv(config.Confined), r.Home))
}

// errShutOut says that a sandbox keeps this process from the socket.
var errShutOut = errors.New("a sandbox keeps it from its resident process")

// Ask starts the resident process if none runs, and again if that one ends. It changes the working directory.
func (r Resident) Ask(request Request) (reply Reply, err error) {
	ctx, cancel := context.WithTimeout(context.Background(), Patience)
	defer cancel()
	if request.Build, err = Build(); err != nil {
		return reply, err
	}
	if err := r.enter(); err != nil {
		return reply, err
	}
	for crashes := 0; crashes < 2; {
		conn, err := r.connect(ctx)
		if err == nil {
			reply, err = exchange(ctx, conn, &request)
		}
		switch {
		case errors.Is(err, os.ErrDeadlineExceeded), ctx.Err() != nil:
			return reply, fmt.Errorf("its resident process gave no answer in %.0f seconds", Patience.Seconds())
		case conn == nil:
			return reply, err
		case err != nil:
			crashes++
		case !reply.Leaving:
			return reply, reply.err()
		}
	}
	return reply, errors.New("its resident process keeps ending")
}

// Tell passes a request to the resident process if one runs, and reports whether one did. It changes the working directory.
func (r Resident) Tell(request Request) bool {
	ctx, cancel := context.WithTimeout(context.Background(), Patience)
	defer cancel()
	if files, err := r.Files(); err != nil || os.Chdir(files.Guard) != nil {
		return false
	}
	conn, err := net.Dial("unix", Socket)
	if err == nil {
		_, err = exchange(ctx, conn, &request)
	}
	return err == nil
}

func exchange(ctx context.Context, conn net.Conn, request *Request) (Reply, error) {
	defer func() { _ = conn.Close() }()
	deadline, _ := ctx.Deadline()
	if err := conn.SetDeadline(deadline); err != nil {
		return Reply{}, err
	}
	return NewLine(conn, conn).ask(request)
}

func (r Resident) enter() error {
	files, err := r.Files()
	if err == nil {
		err = os.MkdirAll(files.Guard, 0o700)
	}
	if err == nil {
		err = os.Chdir(files.Guard)
	}
	return shutOut(err)
}

func shutOut(err error) error {
	if errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.EROFS) {
		return fmt.Errorf("%w: %w", errShutOut, err)
	}
	return err
}

// connect lets only one of many hooks start the process.
func (r Resident) connect(ctx context.Context) (net.Conn, error) {
	const pause = 3 * time.Millisecond
	conn, err := net.Dial("unix", Socket)
	if err = shutOut(err); err == nil || errors.Is(err, errShutOut) {
		return conn, err
	}
	lock := flock.New("start-lock")
	if _, err := lock.TryLockContext(ctx, pause); err != nil {
		return nil, shutOut(err)
	}
	defer func() { _ = lock.Close() }()
	var ended <-chan error
	for {
		if conn, err = net.Dial("unix", Socket); err == nil {
			return conn, nil
		} else if ended == nil {
			ended = r.start()
		}
		select {
		case err := <-ended:
			return nil, fmt.Errorf("its resident process did not start (%w)", err)
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(pause):
		}
	}
}

func (r Resident) start() <-chan error {
	ended, cmd := make(chan error, 1), r.command("serve")
	cmd.SysProcAttr = detached()
	go func() {
		if err := cmd.Run(); err != nil {
			ended <- err
		} else {
			ended <- errors.New("it ended at once")
		}
	}()
	return ended
}

func (r Resident) command(args ...string) *exec.Cmd {
	cmd := exec.Command(Sibling(Program), append([]string{"guard"}, args...)...)
	if r.Home != "" {
		cmd.Env = append(os.Environ(), "OVERHEARD_HOME="+r.Home)
	}
	return cmd
}

// Here returns the way to the resident process of this environment, which holds in any working directory.
func Here() (Resident, error) {
	if home := os.Getenv("OVERHEARD_HOME"); home != "" {
		home, err := filepath.Abs(home)
		return Resident{home}, err
	}
	return Resident{}, nil
}

// Words returns the start of a command line that runs the hook program for this resident process.
func (r Resident) Words(program string) []string {
	if r.Home == "" {
		return []string{program}
	}
	return []string{program, "--home", r.Home}
}

// LetsThrough reports whether the settings choose to go on without the guard when it fails.
func (r Resident) LetsThrough() bool {
	files, err := r.Files()
	if err != nil {
		return false
	}
	settings, _ := config.Load(files.Settings) // the choice holds even if a later line is what fails
	return settings.Guard.OnFailure == config.Allow
}
