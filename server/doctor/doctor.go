// Package doctor checks a machine for what the bench needs, and says how to mend what it lacks.
// What every run needs fails; what only some features need warns.
package doctor

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"

	"github.com/meshbenchd/meshbench/nodes/hardware"
	"github.com/meshbenchd/meshbench/nodes/library"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// Machine is what to check.
type Machine struct {
	Home    string
	Library *library.Library
	// Root is where /etc and /proc are, which is "/" outside tests.
	Root string
}

// report gathers the findings of one group after another.
type report struct {
	Machine
	group    string
	findings []*pb.Finding
}

// Examine runs every check. It changes nothing, and opens no port.
func Examine(ctx context.Context, m Machine) *pb.DoctorResponse {
	r := &report{Machine: m}
	for _, group := range []struct {
		name  string
		check func(context.Context)
	}{{"firmware", r.firmware}, {"limits", r.limits}, {"bluetooth", r.bluetooth}, {"serial", r.serial}, {"tools", r.tools}} {
		r.group = group.name
		group.check(ctx)
	}
	failed := slices.ContainsFunc(r.findings, func(f *pb.Finding) bool { return f.Verdict == pb.Verdict_VERDICT_FAIL })
	return &pb.DoctorResponse{Passed: !failed, Findings: r.findings}
}

func (r *report) add(verdict pb.Verdict, name, detail, fix string) {
	r.findings = append(
		r.findings,
		&pb.Finding{Group: r.group, Name: name, Verdict: verdict, Detail: strings.ToValidUTF8(detail, "?"), Fix: fix},
	)
}

// expect passes, or else warns with the fix.
func (r *report) expect(ok bool, name, detail, fix string) {
	if ok {
		r.add(pb.Verdict_VERDICT_PASS, name, detail, "")
	} else {
		r.add(pb.Verdict_VERDICT_WARN, name, detail, fix)
	}
}

// warnOf warns with a message in the bench's usual form: the cause, a semicolon and the way out.
func (r *report) warnOf(name, message string) {
	cause, fix, _ := strings.Cut(message, "; ")
	r.expect(false, name, cause, fix)
}

func (r *report) firmware(ctx context.Context) {
	builds, err := r.Library.List(ctx)
	if err != nil {
		r.add(
			pb.Verdict_VERDICT_FAIL,
			"library",
			err.Error(),
			"remove the library's directory, then pull or import the builds again",
		)
		return
	}
	if len(builds) == 0 {
		r.expect(false, "library", "it is empty, so nodes run the built-in model", "run `meshctl firmware pull`")
	}
	for _, b := range builds {
		var faults []string
		for _, c := range b.Checks {
			if !c.Passed {
				faults = append(faults, c.Name)
			}
		}
		detail := "it has no known fault"
		if len(faults) > 0 {
			detail = "it has the faults " + strings.Join(faults, ", ")
		}
		r.expect(
			len(faults) == 0,
			b.String(),
			detail,
			fmt.Sprintf("`meshctl firmware check %s` says what they mean; pull or import a later build", b.Label),
		)
	}
}

func (r *report) limits(context.Context) {
	if probe, err := os.CreateTemp(r.Home, ".doctor"); err != nil {
		r.add(pb.Verdict_VERDICT_FAIL, "home", err.Error(), "point MESHBENCH_HOME at a directory that you can write")
	} else {
		probe.Close()
		r.expect(os.Remove(probe.Name()) == nil, "home", r.Home, "point MESHBENCH_HOME at a directory of your own")
	}
	r.systemLimits()
}

func (r *report) serial(context.Context) {
	ports, err := hardware.Ports()
	ports = slices.DeleteFunc(ports, func(p *pb.SerialPort) bool { return !p.LikelyRadio })
	switch {
	case err != nil:
		r.warnOf("ports", err.Error())
	case len(ports) == 0:
		r.add(pb.Verdict_VERDICT_SKIP, "ports", "no likely radio is plugged in", "")
	}
	for _, p := range ports {
		if p.Problem != "" {
			r.warnOf(p.Path, p.Problem)
		} else {
			r.expect(true, p.Path, p.Description+", which this user can open", "")
		}
	}
	r.usurper(
		"ModemManager",
		"it writes to each new serial port for some seconds",
		"run `sudo systemctl disable --now ModemManager`, unless you have a modem",
	)
	r.usurper(
		"brltty",
		"it takes CH340 and CP210x ports for braille displays",
		"remove the brltty package, unless you have such a display",
	)
}

func (r *report) tools(context.Context) {
	for _, tool := range []struct{ name, use, from string }{
		{"btmon", "Bluetooth captures", "bluez"},
		{"uhubctl", "switching a radio's power", "uhubctl"},
		{"adb", "driving an Android app", "adb"},
		{"tshark", "reading exported captures", "tshark"},
	} {
		if path, err := exec.LookPath(tool.name); err != nil {
			r.add(
				pb.Verdict_VERDICT_SKIP,
				tool.name,
				"not on PATH",
				fmt.Sprintf("for %s, install the %s package", tool.use, tool.from),
			)
		} else if tool.name == "btmon" && !mayCapture(path) {
			r.expect(false, tool.name, "it may not watch the adapters", "run `sudo setcap cap_net_raw+ep "+path+"`")
		} else {
			r.expect(true, tool.name, path, "")
		}
	}
}
