package codec

import (
	"strconv"
	"strings"
	"time"

	"github.com/meshbenchd/meshbench/proto/apierr"
)

// ParseDuration reads a duration as people type it: 90s, 5m, 1h30m, -5m, 2d.
func ParseDuration(text string) (time.Duration, error) {
	rest, negative := strings.CutPrefix(strings.ToLower(strings.ReplaceAll(text, " ", "")), "-")
	d, ok := parseSpan(rest)
	if !ok {
		if _, err := strconv.ParseFloat(text, 64); err == nil {
			return 0, apierr.Invalid.Errorf("%s needs a unit, such as %ss or %[2]sms", Quote(text), text)
		}
		return 0, apierr.Invalid.Errorf("%s is not a duration such as 500ms, 90s, 1h30m or 2d", Quote(text))
	}
	if negative {
		d = -d
	}
	return d, nil
}

// parseSpan adds days to what time.ParseDuration reads.
func parseSpan(text string) (time.Duration, bool) {
	days, rest, found := strings.Cut(text, "d")
	if !found {
		days, rest = "0", text
	} else if rest == "" {
		rest = "0"
	}
	hours, err := time.ParseDuration(days + "h")
	if err != nil || strings.Trim(days, "0123456789.") != "" || hours > (1<<63-1)/24 {
		return 0, false
	}
	d, err := time.ParseDuration(rest)
	return 24*hours + d, err == nil && d >= 0 && 24*hours+d >= 0
}

// FormatDuration writes a duration exactly and briefly: 250ms, 5m, 1h30m. time.ParseDuration reads it too.
func FormatDuration(d time.Duration) string {
	text := strings.Replace(d.String(), "µ", "u", 1)
	if strings.HasSuffix(text, "m0s") {
		text = strings.TrimSuffix(text, "0s")
	}
	return strings.Replace(text, "h0m", "h", 1)
}
