package driver_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/meshbenchd/meshbench/proto/apierr"
)

func TestTypeGivesRepliesOfOneLineOfManyAndOfNone(t *testing.T) {
	eachKind(t, func(t *testing.T, native bool) {
		client := strings.Repeat("AB", 32)
		for i, s := range newBench(t, native, everyRole()[1:]...).stations {
			s.expect("get repeat\n", []string{"> on", "> off", "> off"}[i])
			s.expect("nonsense", "Unknown command")
			s.expect("region nonsense", "Err - ??")
			s.expect("setperm "+client+" 3", "OK")
			s.expect("get acl", "ACL:\n03 "+client)
			s.expect("region load", "")
			s.ask("")
			longest := []int{158, 150, 158}[i]
			s.expect(strings.Repeat("x", longest), "Unknown command")
			for _, line := range []string{"get name\rerase", "get name\nerase", "a\x00b", strings.Repeat("x", longest+1)} {
				if _, err := s.try(line); !errors.Is(err, apierr.Invalid) {
					t.Errorf("%q gave %v", line, err)
				}
			}
			s.expect("get name", "> "+s.spec.GetName())
		}
	})
}

func TestAnAppAndTheBenchShareAConsole(t *testing.T) {
	eachKind(t, func(t *testing.T, native bool) {
		b := newBench(t, native, everyRole()[1:]...)
		for i, s := range b.stations {
			s.Serve()
			s.FromApp([]byte("get t"))
			if string(s.app) != "get t" {
				t.Errorf("half a line was echoed as %q", s.app)
			}
			s.expect("get name", "> "+s.spec.GetName())
			s.FromApp([]byte("x\r" + strings.Repeat("y", 500) + "\rget flood.max\rset name Hal"))
			b.run(time.Second)
			s.Attach()
			s.FromApp([]byte("get name\r"))
			b.run(time.Second)
			want := fmt.Sprintf("get tx%s  -> > 22\r\nget flood.max%[1]s  -> > 64\r\nset name Halget name%[1]s  -> > %s\r\n", []string{"\r\n", "\r", "\r"}[i], s.spec.GetName())
			if string(s.app) != want {
				t.Errorf("the app got %q, want %q", s.app, want)
			}
		}
	})
}

func TestConsoleCommandsThatABuildCannotCarryOutTakeEffect(t *testing.T) {
	eachKind(t, func(t *testing.T, native bool) {
		b := newBench(t, native, everyRole()[1:]...)
		for _, s := range b.stations {
			s.expect("set tx 7", "OK")
			b.run(time.Second)
			s.expectPower(7)
			s.ask("set radio 869.525,250,9,7")
			s.ask(fmt.Sprint("time ", epoch.Add(72*time.Hour).Unix()))
			for _, c := range [][2]string{{"reboot", "4/9/2026"}, {"clkreboot", "1/9/2026"}} {
				s.expect(c[0], "")
				b.run(time.Second)
				if clock := s.ask("clock"); !strings.Contains(clock, c[1]) {
					t.Errorf("after %s the clock reads %s", c[0], clock)
				}
			}
			s.expectRadio(otherRadio)
			s.expectPower(7)
			s.ask("erase")
			s.Serve()
			s.FromApp([]byte("reboot\r\n"))
			b.run(time.Second)
			s.expectRadio(nil)
			if s.boots != 4 {
				t.Errorf("%s booted %d times", s.spec.GetName(), s.boots)
			}
		}
	})
}

func TestOnlyAnAdminRestartsANodeOrSetsItsPowerOverTheAir(t *testing.T) {
	eachKind(t, func(t *testing.T, native bool) {
		fixture := line()
		fixture[2].AdminPassword, fixture[2].GuestPassword = "secret", "guest"
		b := newBench(t, native, fixture...)
		alice, west, bob := b.stations[0], b.stations[2], b.stations[3]
		if _, err := bob.try("login West Hill wrong"); !errors.Is(err, apierr.Timeout) || !strings.Contains(err.Error(), "wrong password") {
			t.Errorf("a wrong password gave %v", err)
		}
		bob.expect("login West Hill guest", "OK - logged in as guest")
		b.run(10 * time.Second)
		bob.expect("cmd West Hill reboot", "")
		b.run(10 * time.Second)
		if west.boots != 1 {
			t.Error("a guest restarted it")
		}
		alice.Serve()
		alice.expect("login West Hill secret", "OK - logged in as admin")
		b.run(10 * time.Second)
		alice.expect("cmd West Hill set tx 11", "OK")
		west.expectPower(11)
		if status := alice.ask("req_status West Hill"); !strings.Contains(status, "battery_v ") {
			t.Errorf("the status is %q", status)
		}
		alice.ask(fmt.Sprint("cmd West Hill time ", epoch.Add(72*time.Hour).Unix()))
		for i, c := range [][2]string{{"reboot", "4/9/2026"}, {"clkreboot", "1/9/2026"}} {
			alice.expect("cmd West Hill "+c[0], "")
			if b.run(time.Minute); west.boots != 2+i || !strings.Contains(west.ask("clock"), c[1]) {
				t.Errorf("after %s it has booted %d times, and its clock reads %s", c[0], west.boots, west.ask("clock"))
			}
		}
	})
}

func TestACompanionUnderstandsEveryCommandThatItsHelpLists(t *testing.T) {
	eachKind(t, func(t *testing.T, native bool) {
		b := newBench(t, native, companion("Alice"), repeater("Hill"))
		alice := b.stations[0]
		arguments := strings.NewReplacer("CHANNEL [KEY]", "#new", "leave CHANNEL", "leave #new", "CHANNEL", "0",
			"TEXT", "ver", "NAME", "Hill", "[PASSWORD]", "password", "LINE", "ver", "REGION", "*", "0-2", "1",
			"MHZ,KHZ,SF,CR", "869.618,62.5,8,5", "DBM", "20", "0|1", "1", "|none|ROLE,...", "", "|0-63", "", "|off", "")
		for line := range strings.Lines(alice.ask("help")) {
			command := arguments.Replace(strings.TrimSpace(line[:29]))
			if reply, err := alice.try(command); err != nil || (reply == "") != (command == "reboot") {
				t.Errorf("%q gave %q, %v", command, reply, err)
			}
			b.run(10 * time.Second)
		}
		for _, line := range []string{"public", "advert now", "get nothing", "scope a b"} {
			if _, err := alice.try(line); !errors.Is(err, apierr.Invalid) {
				t.Errorf("%q gave %v", line, err)
			}
		}
	})
}
