package hardware

import (
	"context"
	"fmt"
	"os/exec"
	"regexp"
	"strings"
	"time"

	"github.com/meshbenchd/meshbench/proto/apierr"
)

// Hub is the port of a USB hub that powers a radio. The zero value is none.
type Hub struct {
	// Location is the hub's, as uhubctl prints it.
	Location string
	Port     uint32
}

var hubLocation = regexp.MustCompile(`^\d{1,3}(-\d{1,3}(\.\d{1,3}){0,6})?$`)

// Check returns an error unless the hub is none, or one port of one hub. Given less, uhubctl would switch them all.
func (h Hub) Check() error {
	const mostPorts = 14 // that uhubctl takes
	switch {
	case h == Hub{}:
	case !hubLocation.MatchString(h.Location):
		return apierr.Invalid.Errorf("%q is not a hub's location, such as 1-1.4; `uhubctl` lists them", h.Location)
	case h.Port < 1 || h.Port > mostPorts:
		return apierr.Invalid.Errorf(
			"give the radio's port on hub %s, from 1 to %d; `uhubctl` lists them",
			h.Location,
			mostPorts,
		)
	}
	return nil
}

// Switch turns the port's power on or off.
func (h Hub) Switch(ctx context.Context, on bool) error {
	uhubctl, err := exec.LookPath("uhubctl")
	if err != nil {
		return apierr.State.Errorf("switching a radio's power needs uhubctl on PATH; install the uhubctl package")
	}
	ctx, cancel := context.WithTimeout(ctx, 20*time.Second)
	defer cancel()
	action := map[bool]string{true: "on", false: "off"}[on]
	cmd := exec.CommandContext(ctx, uhubctl, "-l", h.Location, "-p", fmt.Sprint(h.Port), "-a", action)
	cmd.WaitDelay = time.Second
	out, err := cmd.CombinedOutput()
	said := strings.Join(strings.Fields(string(out)), " ")
	switch {
	case err != nil && strings.Contains(said, "permission"):
		return apierr.Denied.Errorf("uhubctl may not switch hub %s; install the udev rule from its README", h.Location)
	case err != nil:
		return apierr.State.Errorf("uhubctl could not switch hub %s (%w): %.200q", h.Location, err, said)
	case !strings.Contains(said, fmt.Sprintf("Port %d:", h.Port)): // it does nothing then, and succeeds
		return apierr.Invalid.Errorf("hub %s has no port %d; `uhubctl` lists them", h.Location, h.Port)
	}
	return nil
}
