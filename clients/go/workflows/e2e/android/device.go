// Package android works an Android emulator or phone through adb, and the Meshtastic app on it.
package android

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"image"
	"net"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/meshbenchd/meshbench/proto/apierr"
)

// Device is an emulator or a phone.
type Device struct {
	// ADB is the program; `adb` by default.
	ADB string
	// Serial names the device as `adb devices` does. Choose fills it in where there is only one.
	Serial string

	tunnel string // the device's end of a reverse tunnel
}

// adb runs the program. It is not confined, since the server that it may start is shared with other tools.
func (d *Device) adb(ctx context.Context, args ...string) (stdout, stderr []byte, err error) {
	var out, complaint bytes.Buffer
	cmd := exec.CommandContext(ctx, cmp.Or(d.ADB, "adb"), args...)
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = &out, &complaint, 2*time.Second
	if err := cmd.Start(); err != nil && ctx.Err() == nil {
		return nil, nil, apierr.Invalid.Errorf(
			"adb cannot be run (%w); install Android's platform tools, or name it with --adb",
			err,
		)
	}
	if err := cmd.Wait(); err != nil && !errors.Is(err, exec.ErrWaitDelay) {
		said := cmp.Or(strings.TrimSpace(complaint.String()), strings.TrimSpace(out.String()))
		return nil, nil, fmt.Errorf(
			"`adb %.120s` failed (%w): %.300s",
			strings.Join(args, " "),
			cmp.Or(context.Cause(ctx), err),
			said,
		)
	}
	return out.Bytes(), complaint.Bytes(), nil
}

func (d *Device) run(ctx context.Context, args ...string) (stdout, stderr []byte, err error) {
	return d.adb(ctx, append([]string{"-s", d.Serial}, args...)...)
}

// Shell runs a program on the device, and returns its output and then its errors. adb joins its arguments
// into a line for the device's shell, so each word is quoted for that.
func (d *Device) Shell(ctx context.Context, words ...string) (string, error) {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
	}
	stdout, stderr, err := d.run(ctx, "shell", strings.Join(quoted, " "))
	return string(stdout) + string(stderr), err
}

// Choose settles which device is meant, and checks that it is ready.
func (d *Device) Choose(ctx context.Context) error {
	out, _, err := d.adb(ctx, "devices")
	if err != nil {
		return err
	}
	var serials, states []string
	for line := range strings.Lines(string(out)) {
		if serial, state, ok := strings.Cut(strings.TrimSpace(line), "\t"); ok && cmp.Or(d.Serial, serial) == serial {
			serials, states = append(serials, serial), append(states, state)
		}
	}
	switch {
	case len(serials) == 0:
		return apierr.NotFound.Errorf(
			"`adb devices` lists no %s; start an emulator, or plug in a phone with USB debugging on",
			cmp.Or(d.Serial, "device"),
		)
	case len(serials) > 1:
		return apierr.Invalid.Errorf("adb has several devices; name one of %s with --serial", strings.Join(serials, ", "))
	case states[0] != "device":
		return apierr.Invalid.Errorf(
			"adb says that %s is %s; unlock it and allow USB debugging, or let it finish starting",
			serials[0],
			states[0],
		)
	}
	d.Serial = serials[0]
	return nil
}

// emulatorsHost is the address by which an emulator reaches its host's loopback.
const emulatorsHost = "10.0.2.2"

// Reach returns the address by which the device reaches one on this machine. A phone gets a tunnel, until Release.
func (d *Device) Reach(ctx context.Context, addr string) (string, error) {
	host, port, err := net.SplitHostPort(addr)
	if err != nil {
		return "", err
	}
	if ip := net.ParseIP(host); ip != nil && !ip.IsLoopback() && !ip.IsUnspecified() {
		return addr, nil
	}
	if strings.HasPrefix(d.Serial, "emulator-") {
		return net.JoinHostPort(emulatorsHost, port), nil
	}
	if _, _, err := d.run(ctx, "reverse", "tcp:"+port, "tcp:"+port); err != nil {
		return "", err
	}
	d.tunnel = "tcp:" + port
	return net.JoinHostPort("127.0.0.1", port), nil
}

// Release removes the tunnel that Reach made.
func (d *Device) Release(ctx context.Context) (err error) {
	if d.tunnel != "" {
		_, _, err = d.run(ctx, "reverse", "--remove", d.tunnel)
	}
	d.tunnel = ""
	return err
}

// Open shows a link in an activity, with the extras of `am start`. Some versions of that fail with status 0.
func (d *Device) Open(ctx context.Context, activity, link string, extras ...string) error {
	out, err := d.Shell(
		ctx,
		slices.Concat(
			[]string{"am", "start", "-W", "-n", activity, "-a", "android.intent.action.VIEW", "-d", link},
			extras,
		)...)
	if _, cause, failed := strings.Cut(out, "Error: "); failed {
		return fmt.Errorf("%s cannot be opened: %.200s", link, strings.TrimSpace(cause))
	}
	return err
}

const dumpFile = "/data/local/tmp/meshbench-ui.xml"

// Dump returns the UI as uiautomator writes it, for ParseDump. That program ends with status 0 even where it has
// written nothing, so the file is removed each time, lest an old screen be read.
func (d *Device) Dump(ctx context.Context) ([]byte, error) {
	stdout, stderr, err := d.run(
		ctx,
		"shell",
		fmt.Sprintf("rm -f %[1]s; uiautomator dump %[1]s; cat %[1]s; rm -f %[1]s", dumpFile),
	)
	return append(stdout, stderr...), err
}

// Screen returns the UI as it is now.
func (d *Device) Screen(ctx context.Context) (*Element, error) {
	dump, err := d.Dump(ctx)
	if err != nil {
		return nil, err
	}
	return ParseDump(dump)
}

// Tap touches a point.
func (d *Device) Tap(ctx context.Context, at image.Point) error {
	_, err := d.Shell(ctx, "input", "tap", strconv.Itoa(at.X), strconv.Itoa(at.Y))
	return err
}

// Press presses keys, such as KEYCODE_DEL.
func (d *Device) Press(ctx context.Context, keys ...string) error {
	_, err := d.Shell(ctx, append([]string{"input", "keyevent"}, keys...)...)
	return err
}

// Type types printable ASCII. `input text` reads %s as a space and has no escape, so the text is cut after each %.
func (d *Device) Type(ctx context.Context, text string) error {
	if strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r > '~' }) {
		return apierr.Invalid.Errorf("adb can type only printable ASCII, and not %q", text)
	}
	for part := range strings.SplitAfterSeq(text, "%") {
		if part == "" {
			continue
		}
		if _, err := d.Shell(ctx, "input", "text", strings.ReplaceAll(part, " ", "%s")); err != nil {
			return err
		}
	}
	return nil
}

// Screenshot returns a PNG.
func (d *Device) Screenshot(ctx context.Context) ([]byte, error) {
	out, _, err := d.run(ctx, "exec-out", "screencap", "-p")
	// A device with several displays prints a warning first.
	if start := bytes.Index(out, []byte("\x89PNG")); err == nil && start >= 0 {
		return out[start:], nil
	}
	return nil, cmp.Or(err, fmt.Errorf("screencap gave no PNG: %.200q", out))
}

// Logcat returns the log since a time of this machine, which the device's clock need not agree with.
func (d *Device) Logcat(ctx context.Context, since time.Time) ([]byte, error) {
	date, err := d.Shell(ctx, "date", "+%s")
	if err != nil {
		return nil, err
	}
	now, err := strconv.ParseInt(strings.TrimSpace(date), 10, 64)
	if err != nil {
		return nil, fmt.Errorf("the device's date cannot be read: %w", err)
	}
	out, err := d.Shell(
		ctx,
		"logcat",
		"-d",
		"-v",
		"threadtime",
		"-T",
		fmt.Sprintf("%d.000", now-int64(time.Since(since).Seconds())-1),
	)
	return []byte(out), err
}

// Notifications returns the records of one app's notifications. Those of others are the phone owner's business.
func (d *Device) Notifications(ctx context.Context, pkg string) ([]byte, error) {
	out, err := d.Shell(ctx, "dumpsys", "notification", "--noredact")
	var kept []byte
	depth := -1 // that of the app's record, while within one
	for line := range strings.Lines(out) {
		text := strings.TrimLeft(line, " ")
		indent := len(line) - len(text)
		if strings.HasPrefix(text, "NotificationRecord(") && strings.Contains(text, " pkg="+pkg+" ") {
			depth = indent
		} else if indent > 0 && indent <= depth { // a text's later lines have no indent
			depth = -1
		}
		if depth >= 0 {
			kept = append(kept, line...)
		}
	}
	return kept, err
}
