package nodes

import "errors"

// ErrSwitchedOff is what Advance returns for a node that has cut its own power. That is no failure.
var ErrSwitchedOff = errors.New("it switched itself off")
