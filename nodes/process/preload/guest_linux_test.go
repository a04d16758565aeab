package preload

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/meshbenchd/meshbench/internal/testenv"
)

// bench runs a function of testdata/guest.py.
type bench struct {
	*Guest
	driven []string
	calls  int
}

func (*bench) Transfer(_ time.Duration, data []byte) { slices.Reverse(data) }

func (b *bench) SetLine(_ time.Duration, line int, high bool) {
	b.driven = append(b.driven, fmt.Sprint(line, " ", high))
}

func start(t *testing.T, function string, seed byte) *bench {
	t.Helper()
	script, _ := filepath.Abs("testdata/guest.py")
	b := &bench{}
	guest, err := Start(Config{
		Path: testenv.Tool(t, "python"), Args: []string{"-I", "-S", "-B", script, function}, Dir: t.TempDir(),
		Devices: []string{"/dev/spidev9.9", "/dev/gpiochip9"}, Board: b, Random: rand.NewChaCha8([32]byte{seed}),
	})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(guest.Stop)
	b.Guest = guest
	b.Write([]byte("!"))
	return b
}

// result runs the program until it has sent a line. Line 2 is high for the first two seconds.
func (b *bench) result() (string, error) {
	var line []byte
	for !bytes.HasSuffix(line, []byte("\n")) {
		if b.Now() > 2*time.Hour {
			return "", errors.New("sent no result")
		}
		if b.Now() > time.Millisecond {
			b.calls++
		}
		if err := b.Serve(); err != nil {
			return "", err
		}
		outlook := Outlook{Present: b.Now(), Horizon: b.Now() + time.Second}
		outlook.Lines[2] = Line{High: true, FlipsAt: 2 * time.Second}
		printed, err := b.Resume(outlook)
		if err != nil {
			return "", err
		}
		line = append(line, printed...)
	}
	return strings.TrimSpace(string(line)), nil
}

func (b *bench) want(t *testing.T, want string) {
	t.Helper()
	if got, err := b.result(); got != want || err != nil {
		t.Fatalf("got %.200q and %v, want %.200q", got, err, want)
	}
}

func TestWhatAProgramFinds(t *testing.T) {
	for function, want := range map[string]string{
		"clocks":    "('3662.51', 'ETIMEDOUT', 3663)",
		"spi":       "(0, 3, b'cba')",
		"files":     "acdeqswxz",
		"devices":   "(['ENOENT', 'ENOENT', 'ENOENT', 'done'], 'ENOENT')",
		"sockets":   "(('done', 'done'), False, 'ENETUNREACH', 'EAFNOSUPPORT')",
		"programs":  "('EPERM', 'EPERM', 'EPERM', False)",
		"set_clock": "('EPERM', 'EPERM')",
	} {
		t.Run(function, func(t *testing.T) { start(t, function, 1).want(t, want) })
	}
}

func TestServesBothVersionsOfLibgpiodAndAPollCostsNoCall(t *testing.T) {
	for _, function := range []string{"gpiod1", "gpiod2"} {
		b := start(t, function, 1)
		b.want(t, "2.000")
		if want := []string{"3 true", "3 false"}; !slices.Equal(b.driven, want) {
			t.Errorf("%s drove %q, want %q", function, b.driven, want)
		}
		if b.calls > 5 {
			t.Errorf("%s made %d calls in two seconds of polling", function, b.calls)
		}
	}
}

func TestRandomBytesFollowTheSeed(t *testing.T) {
	first, err := start(t, "chance", 1).result()
	if err != nil {
		t.Fatal(err)
	}
	start(t, "chance", 1).want(t, first)
	if other, _ := start(t, "chance", 2).result(); other == first {
		t.Errorf("both seeds give %s", first)
	}
}

func TestTheStreamLosesNothingWhenItIsLongOrIsClosed(t *testing.T) {
	var text strings.Builder
	for i := range 4000 {
		fmt.Fprintf(&text, "%05d", i)
	}
	b := start(t, "echo", 1)
	b.Write([]byte(text.String()))
	b.want(t, text.String())
}

func TestSaysWhyAProgramGoesNoFurther(t *testing.T) {
	if _, err := start(t, "restart", 1).result(); !errors.Is(err, ErrRestart) {
		t.Errorf("a restart gives %v", err)
	}
	for function, want := range map[string]string{"thread": "starts a second thread", "crash": "out of cheese"} {
		if _, err := start(t, function, 1).result(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gives %v", function, err)
		}
	}
}
