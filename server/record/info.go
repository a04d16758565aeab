package record

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"os"
	"path/filepath"

	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"

	"github.com/meshbenchd/meshbench/fixtures"
	"github.com/meshbenchd/meshbench/internal/text"
	"github.com/meshbenchd/meshbench/proto/apierr"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// The fields of StoredSeal.
const (
	fieldSealEnd      = 1000
	fieldSealChecksum = 1001
)

// summary is what a recording's info file says, as far as that is sound.
type summary struct {
	*pb.Recording
	dir  string
	end  *pb.StoredEnd // nil unless the session has ended, and the format has ends
	flaw error         // of the info file
}

func (s summary) files() files { return files{s.dir, s.Format} }

// infoOf returns what the info file begins with.
func infoOf(origin *pb.Origin, format uint32) *pb.Recording {
	fixture := origin.GetFixture()
	return &pb.Recording{
		Id: origin.GetSession(), Format: format, Fixture: fixture.GetName(), Protocol: fixture.GetProtocol(),
		Seed: fixture.GetSeed(), Firmware: origin.GetFirmware(), Nodes: uint32(len(fixture.GetNodes())),
		Started: origin.GetStarted(), Version: origin.GetVersion(), ReplayOf: replayOf(origin),
	}
}

// replayOf returns the id of the recording that a session ran again, or "". A released session may name it by its path.
func replayOf(origin *pb.Origin) string {
	name := origin.GetSpec().GetReplay().GetRecording()
	if filepath.IsAbs(name) {
		return filepath.Base(name)
	}
	return name
}

// sealInfo returns the bytes of an addition to the info file, and the checksum of the whole file with them.
// It takes that of the file so far.
func sealInfo(checksum uint32, info *pb.Recording, end *pb.StoredEnd) ([]byte, uint32, error) {
	b, err := proto.Marshal(info)
	if err != nil {
		return nil, 0, err
	}
	b, err = proto.MarshalOptions{}.MarshalAppend(b, &pb.StoredSeal{End: end})
	if err != nil {
		return nil, 0, err
	}
	sealed := crc32.Update(checksum, castagnoli, b)
	b = protowire.AppendTag(b, fieldSealChecksum, protowire.Fixed32Type)
	b = protowire.AppendFixed32(b, sealed)
	return b, crc32.Update(checksum, castagnoli, b), nil
}

// readInfo returns fs.ErrNotExist for what is not a recording. If the info file is lost, the origin stands in for it.
func readInfo(dir string) (summary, error) {
	data, err := readRegular(filepath.Join(dir, infoFile))
	if errors.Is(err, fs.ErrPermission) {
		return summary{}, apierr.Denied.Errorf("recording %s cannot be read: %w", dir, err)
	} else if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return summary{}, err
	}
	s := parseInfo(data)
	if err != nil {
		s.flaw = errMissing
	}
	if s.Recording == nil {
		s.Recording = infoFromOrigin(dir)
	}
	if s.Recording == nil {
		return summary{}, cmp.Or(err, damaged(dir, infoFile, errors.New("it does not describe a recording")))
	}
	s.dir, s.Path = dir, text.Valid(dir)
	return s, nil
}

// readRegular returns fs.ErrNotExist for anything but a regular file.
func readRegular(path string) ([]byte, error) {
	stat, err := os.Stat(path)
	if errors.Is(err, fs.ErrPermission) {
		return nil, err
	} else if err != nil || !stat.Mode().IsRegular() {
		return nil, fs.ErrNotExist
	}
	return os.ReadFile(path)
}

// parseInfo leaves the Recording nil if none of the data is sound.
func parseInfo(data []byte) (s summary) {
	whole, sealed, hasSeal := measureInfo(data)
	sound := sealed
	if !hasSeal {
		sound = whole
	}
	if whole < len(data) {
		s.flaw = errCutOrChanged
	} else if sound < len(data) {
		s.flaw = errChanged
	}
	info, seal, lenient := &pb.Recording{}, &pb.StoredSeal{}, proto.UnmarshalOptions{DiscardUnknown: true}
	err := errors.Join(lenient.Unmarshal(data[:sound], info), lenient.Unmarshal(data[:sound], seal))
	if err != nil || info.Format == 0 || info.Format == Format && sealed == 0 {
		return summary{flaw: cmp.Or(s.flaw, errChanged)}
	}
	s.Recording, s.end = info, seal.End
	return s
}

// measureInfo returns how many bytes of an info file are whole fields, and how many a sound seal vouches for.
func measureInfo(data []byte) (whole, sealed int, hasSeal bool) {
	for {
		field, wire, n := protowire.ConsumeField(data[whole:])
		if n < 0 {
			return whole, sealed, hasSeal
		}
		hasSeal = hasSeal || field >= fieldSealEnd
		if field == fieldSealChecksum && wire == protowire.Fixed32Type {
			if binary.LittleEndian.Uint32(data[whole+n-4:]) == crc32.Checksum(data[:whole], castagnoli) {
				sealed = whole + n
			}
		}
		whole += n
	}
}

// infoFromOrigin returns nil if the origin cannot be read in any format.
func infoFromOrigin(dir string) *pb.Recording {
	for _, format := range []uint32{Format, formatWithoutChecksums} {
		if origin, err := (files{dir, format}).readOrigin(nil); err == nil {
			return infoOf(origin, format)
		}
	}
	return nil
}

// readOrigin returns an origin that is whole, or the way in which it is damaged. The end may be nil.
func (f files) readOrigin(end *pb.StoredEnd) (*pb.Origin, error) {
	data, found, err := f.read(new([]byte), originFile)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, errMissing
	} else if err != nil {
		return nil, err
	}
	if flaw := found.flaw(originFile, end); flaw != nil {
		return nil, flaw
	}
	origin := parseOrigin(data)
	if found.torn || origin == nil {
		return nil, errCutOrChanged
	}
	return origin, nil
}

// parseOrigin returns nil for anything else.
func parseOrigin(data []byte) *pb.Origin {
	origin := &pb.Origin{}
	if proto.Unmarshal(data, origin) != nil || origin.Session == "" {
		return nil
	}
	return origin
}

// standInOrigin is enough of an origin to read the records by. Its nodes have numbers for names.
func (s summary) standInOrigin() *pb.Origin {
	fixture := &pb.Fixture{Name: s.Fixture, Protocol: s.Protocol, Seed: s.Seed}
	for i := range min(s.Nodes, fixtures.MaxNodes) {
		fixture.Nodes = append(fixture.Nodes, &pb.Node{Name: fmt.Sprint("node ", i+1)})
	}
	origin := &pb.Origin{Session: s.Id, Fixture: fixture, Firmware: s.Firmware, Started: s.Started, Version: s.Version}
	if s.ReplayOf != "" {
		origin.Spec = &pb.SessionSpec{Replay: &pb.Replay{Recording: s.ReplayOf}}
	}
	return origin
}
