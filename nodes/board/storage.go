package board

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/meshbenchd/meshbench/nodes"
	"github.com/meshbenchd/meshbench/nodes/board/image"
	"github.com/meshbenchd/meshbench/nodes/board/nor"
	"github.com/meshbenchd/meshbench/nodes/board/nrf52840"
)

// The file in which a board's flash is kept has a header, and then each page that differs from a board that has just
// been flashed: the memory's number in a byte, the address in four with the lowest first, and the content.
const (
	pagesFile      = "pages"
	pagesHeader    = "meshbench board flash 1\n"
	pageRecordSize = 1 + 4 + nor.PageSize
)

var errDamagedPages = errors.New("its kept flash is damaged, or from a later meshbench; " +
	"start with --fresh, or run `meshctl firmware wipe`")

// storage is a board's flash memories, and the place where they are kept.
type storage struct {
	image *image.Image
	kept  nodes.Flash
	// memories are the nRF52840's own, and then any other.
	memories []*nor.Memory
	// saved is what changes returned when they were last saved.
	saved int
}

// loadStorage returns the memories as they were last saved.
func loadStorage(config *Config) (*storage, error) {
	s := &storage{image: config.Image, kept: config.Flash, memories: []*nor.Memory{nor.New(nrf52840.FlashSize)}}
	copy(s.internal().Data[s.image.Base:], s.image.Data)
	if chip := config.Board.ExternalFlash; chip != nil {
		s.memories = append(s.memories, nor.New(chip.Size))
	}
	file, err := s.kept.Read(pagesFile)
	if errors.Is(err, fs.ErrNotExist) {
		return s, nil
	}
	if err != nil {
		return nil, err
	}
	return s, s.restore(file)
}

func (s *storage) internal() *nor.Memory { return s.memories[0] }

func (s *storage) restore(file []byte) error {
	records, ok := bytes.CutPrefix(file, []byte(pagesHeader))
	if !ok || len(records)%pageRecordSize != 0 {
		return errDamagedPages
	}
	for record := range slices.Chunk(records, pageRecordSize) {
		number, address := int(record[0]), binary.LittleEndian.Uint32(record[1:])
		if number >= len(s.memories) || address%nor.PageSize != 0 || !s.memories[number].Holds(address, nor.PageSize) {
			return errDamagedPages
		}
		copy(s.memories[number].Data[address:], record[5:])
		s.memories[number].Touch(int(address), nor.PageSize)
	}
	s.saved = s.changes()
	return nil
}

// save keeps the memories, if they have changed.
func (s *storage) save() error {
	if !s.unsaved() {
		return nil
	}
	file := []byte(pagesHeader)
	for number, memory := range s.memories {
		for address := 0; address < len(memory.Data); address += nor.PageSize {
			page := memory.Data[address:][:nor.PageSize]
			if memory.Touched(address) && !bytes.Equal(page, s.pageAsFlashed(number, address)) {
				file = binary.LittleEndian.AppendUint32(append(file, byte(number)), uint32(address))
				file = append(file, page...)
			}
		}
	}
	if err := s.kept.Write(pagesFile, file); err != nil {
		return fmt.Errorf("keeping its flash: %w", err)
	}
	s.saved = s.changes()
	return nil
}

func (s *storage) pageAsFlashed(number, address int) []byte {
	page := bytes.Repeat([]byte{nor.Erased}, nor.PageSize)
	offset := address - int(s.image.Base)
	if number == 0 && offset > -nor.PageSize && offset < len(s.image.Data) {
		copy(page[max(-offset, 0):], s.image.Data[max(offset, 0):])
	}
	return page
}

func (s *storage) unsaved() bool { return s.changes() != s.saved }

func (s *storage) changes() (count int) {
	for _, memory := range s.memories {
		count += memory.Changes()
	}
	return count
}

// busyUntil returns when the last erase or write ends or ended.
func (s *storage) busyUntil() (end time.Duration) {
	for _, memory := range s.memories {
		end = max(end, memory.BusyUntil())
	}
	return end
}

func (s *storage) cutPower(now time.Duration, random *rand.Rand) {
	for _, memory := range s.memories {
		memory.CutPower(now, random)
	}
}
