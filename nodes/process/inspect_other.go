//go:build !linux

package process

import "time"

func inspect(int) (activity, time.Duration) { return unknown, 0 }
