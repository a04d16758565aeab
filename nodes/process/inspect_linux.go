package process

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"time"
)

// inspect returns what the busiest thread of a process is doing, and the processor time of them all (proc(5)).
func inspect(pid int) (doing activity, cpu time.Duration) {
	const state, userTime, systemTime, clockTick = 0, 11, 12, 10 * time.Millisecond
	threads, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/stat", pid))
	for _, thread := range threads {
		stat, _ := os.ReadFile(thread)
		fields := bytes.Fields(stat[bytes.LastIndexByte(stat, ')')+1:])
		if len(fields) <= systemTime {
			continue
		}
		for _, field := range fields[userTime : systemTime+1] {
			ticks, _ := strconv.Atoi(string(field))
			cpu += time.Duration(ticks) * clockTick
		}
		switch s := fields[state][0]; {
		case s == 'R' || s == 'D' || doing == runnable:
			doing = runnable
		case s == 'T' || s == 't':
			doing = stopped
		default:
			doing = asleep
		}
	}
	return doing, cpu
}
