// Package apierr gives errors a kind that survives the trip through gRPC and REST.
package apierr

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
)

// Kind is a class of errors, for errors.Is.
type Kind struct {
	// Name is the `code` of an error in JSON.
	Name string
	Code codes.Code
	// Usage is true where the caller asked for something wrong, and false where the bench failed.
	Usage bool
}

// The kinds. This is the one table from errors to codes and back.
var (
	Invalid         = add("invalid_argument", codes.InvalidArgument, true)       // the input is wrong in any state
	NotFound        = add("not_found", codes.NotFound, true)                     // it names something that is not there
	InUse           = add("already_exists", codes.AlreadyExists, true)           // a name, port or lock is taken
	State           = add("failed_precondition", codes.FailedPrecondition, true) // not in this state, or not on this machine
	Limit           = add("resource_exhausted", codes.ResourceExhausted, true)   // past a stated limit
	Unsupported     = add("unimplemented", codes.Unimplemented, true)            // not by this node, protocol or system
	Unauthenticated = add("unauthenticated", codes.Unauthenticated, true)        // no token, or the wrong one
	Denied          = add("permission_denied", codes.PermissionDenied, true)     // refused by a safety rule or by the system
	Timeout         = add("deadline_exceeded", codes.DeadlineExceeded, false)    // in simulated or wall time
	Canceled        = add("canceled", codes.Canceled, false)                     // the caller gave up
	Unavailable     = add("unavailable", codes.Unavailable, false)               // the daemon, a session or a server is gone
	Internal        = add("internal", codes.Internal, false)                     // anything else
)

var byCode = map[codes.Code]*Kind{}

func add(name string, code codes.Code, usage bool) *Kind {
	byCode[code] = &Kind{name, code, usage}
	return byCode[code]
}

func (k *Kind) Error() string { return strings.ReplaceAll(k.Name, "_", " ") }

// Errorf is fmt.Errorf for an error of this kind. The kind adds nothing to the text.
func (k *Kind) Errorf(format string, args ...any) error {
	return &kindError{k, fmt.Errorf(format, args...)}
}

type kindError struct {
	kind *Kind
	error
}

func (e *kindError) Unwrap() []error { return []error{e.kind, e.error} }

// GRPCStatus lets status.Code read the kind.
func (e *kindError) GRPCStatus() *status.Status { return status.New(e.kind.Code, e.Error()) }

// KindOf returns the outermost kind of an error that is not nil.
func KindOf(err error) *Kind {
	if kind, ok := errors.AsType[*Kind](err); ok {
		return kind
	}
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		return Timeout
	case errors.Is(err, context.Canceled):
		return Canceled
	}
	if kind, ok := byCode[status.Code(err)]; ok {
		return kind
	}
	return Internal
}

// ToStatus turns an error into what a gRPC server returns.
func ToStatus(err error) error {
	if err == nil {
		return nil
	}
	return status.Error(KindOf(err).Code, strings.ToValidUTF8(FromStatus(err).Error(), "\uFFFD"))
}

// FromStatus turns what a gRPC client returns into an error of the same kind and text.
// Other errors, nil and io.EOF among them, stay as they are.
func FromStatus(err error) error {
	carrier, ok := err.(interface{ GRPCStatus() *status.Status })
	if !ok {
		return err
	}
	return KindOf(err).Errorf("%s", carrier.GRPCStatus().Message())
}

// InProtocol refuses a chosen name that is not among all of the protocol's, since it would never match.
func InProtocol(what string, chosen, all []string) error {
	for _, name := range chosen {
		if !slices.Contains(all, name) {
			return Invalid.Errorf("the protocol has no %s named %q%s", what, name, Suggest(name, slices.Values(all)))
		}
	}
	return nil
}

// Suggest returns `; did you mean "X"?` for the closest of the known names, or "" if none is close.
func Suggest(name string, known iter.Seq[string]) string {
	const longest = 200 // nothing longer is a typing mistake, and the comparison is quadratic
	if len(name) > longest {
		return ""
	}
	best, least := "", max(2, len(name)/3)+1
	for candidate := range known {
		d := levenshtein.ComputeDistance(strings.ToLower(name), strings.ToLower(candidate))
		if d < least || d == least && best != "" && candidate < best {
			best, least = candidate, d
		}
	}
	if best == "" {
		return ""
	}
	return fmt.Sprintf("; did you mean %q?", best)
}
