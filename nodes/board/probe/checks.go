package probe

import (
	"bytes"
	"errors"
	"time"

	"github.com/meshbenchd/meshbench/engine"
	"github.com/meshbenchd/meshbench/nodes"
	"github.com/meshbenchd/meshbench/nodes/board"
	"github.com/meshbenchd/meshbench/nodes/board/image"
	"github.com/meshbenchd/meshbench/nodes/library"
	"github.com/meshbenchd/meshbench/nodes/meshcore/wire"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// startTime is ample for formatting blank flash and making a key.
const startTime = 30 * time.Second

// checkStart boots an image on blank flash. It must answer on its serial port, and have tuned its radio.
func checkStart(img *image.Image, role pb.Role) library.Check {
	check := library.Check{Name: "starts", Passed: true}
	if err := start(img, role); err != nil {
		check.Passed, check.Detail = false, err.Error()
	}
	return check
}

func start(img *image.Image, role pb.Role) error {
	rig, err := engine.Boot(board.New(board.Config{Image: img, Board: board.Of(img), Flash: nodes.Memory{}}))
	if err != nil {
		return err
	}
	defer rig.Halt()
	question, answer := []byte("ver\r"), []byte("  -> ")
	if role == pb.Role_ROLE_COMPANION {
		question, answer = wire.AppendFrame(nil, wire.CmdDeviceQuery.Frame([]byte{3}), true), []byte(">")
	}
	for rig.Now() < startTime {
		rig.Write(question)
		answered, err := rig.RunUntil(time.Second, func() bool { return bytes.Contains(rig.Output, answer) })
		switch {
		case err != nil:
			return err
		case answered && !rig.Radio().Valid():
			return errors.New("it does not tune its radio")
		case answered:
			return nil
		}
	}
	return errors.New("it does not answer on its USB serial port")
}
