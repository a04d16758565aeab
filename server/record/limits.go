package record

import (
	"cmp"
	"fmt"
	"os"
	"strconv"

	"github.com/meshbenchd/meshbench/proto/apierr"
)

// Limits bounds the disk that recordings use. The zero value gives the defaults.
type Limits struct {
	// Total is the bytes for all the recordings of a store; 2 GiB by default. One may take an eighth of it.
	Total int64
}

// LimitVariable is the environment variable that sets Limits.Total, in MiB.
const LimitVariable = "MESHBENCH_RECORDINGS_MB"

// LimitsFromEnv reads LimitVariable.
func LimitsFromEnv() (Limits, error) {
	const least = 16
	value := os.Getenv(LimitVariable)
	if value == "" {
		return Limits{}, nil
	}
	mb, err := strconv.ParseInt(value, 10, 32)
	if err != nil || mb < least {
		return Limits{}, apierr.Invalid.Errorf(
			"%s is %q, and must be a whole number of MiB, %d or more",
			LimitVariable,
			value,
			least,
		)
	}
	return Limits{Total: mb << 20}, nil
}

func (l Limits) total() int64 { return cmp.Or(l.Total, 2<<30) }
func (l Limits) each() int64  { return l.total() / 8 }

// journal is the size of a recording's journal, origin and facts at which the journal ends. The rest is left for records.
func (l Limits) journal() int64 { return l.each() / 8 * 7 }

// lasting is the size of the same at which the recording stops, since its newest segment would not fit.
func (l Limits) lasting() int64 { return l.each() - l.segment()*3/2 }

// segment is the size at which a new segment, or part of the journal, starts.
// A query reads the segments at its window's ends whole.
func (l Limits) segment() int64 { return min(l.each()/16, 1<<20) }

// unit is the least that a recording counts for, which bounds their number too.
func (l Limits) unit() int64 { return max(l.total()/4096, 1) }

func mebibytes(bytes int64) string { return fmt.Sprintf("%.6g MiB", float64(bytes)/(1<<20)) }
