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
	meshcore "github.com/meshbenchd/meshbench/nodes/meshcore/probe"
	"github.com/meshbenchd/meshbench/nodes/meshcore/wire"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// startTime is ample for formatting blank flash and making a key.
const startTime = 30 * time.Second

// channelNote is true of every image. The air tells a radio how strong a packet is only at its end.
var channelNote = library.Check{
	Name: "measures_channel", Passed: true, Note: true,
	Detail: "while a packet is on the air, its radio reads 20 dB over the noise, so int.thresh cannot be tuned",
}

// checkStart boots an image on blank flash. It must answer on its serial port, and have tuned its radio.
// A companion's queue is then measured, since boards are built with queues of several sizes.
func checkStart(img *image.Image, role pb.Role) (library.Check, wire.Quirks) {
	quirks, err := try(img, role)
	if err != nil {
		return library.Check{Name: "starts", Detail: err.Error()}, quirks
	}
	return library.Check{Name: "starts", Passed: true}, quirks
}

func try(img *image.Image, role pb.Role) (wire.Quirks, error) {
	rig, err := engine.Boot(board.New(board.Config{Image: img, Board: board.Of(img), Flash: nodes.Memory{}}))
	if err != nil {
		return wire.Quirks{}, err
	}
	defer rig.Halt()
	err = awaitAnswer(rig, role)
	if err != nil || role != pb.Role_ROLE_COMPANION {
		return wire.Quirks{}, err
	}
	return meshcore.BoardQuirks(rig)
}

func awaitAnswer(rig *engine.Rig, role pb.Role) error {
	question, answer := []byte("ver\r"), []byte("  -> ")
	if role == pb.Role_ROLE_COMPANION {
		question, answer = wire.AppendFrame(nil, wire.CmdDeviceQuery.Frame([]byte{0}), true), []byte(">")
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
