package board

import (
	"slices"
	"time"

	"github.com/meshbenchd/meshbench/nodes"
	"github.com/meshbenchd/meshbench/nodes/board/image"
	"github.com/meshbenchd/meshbench/nodes/board/nrf52840"
)

// Board is how an nRF52840 is wired to an SX1262. Its pins are the chip's own numbers, and not Arduino's.
type Board struct {
	// Name is the board's in MeshCore's releases.
	Name string
	// Marks are texts of which an image for the board has one.
	Marks []string

	SPI                    nrf52840.SPIPins
	NSS, DIO1, Busy, Reset nrf52840.Pin
	// Buttons read high, since no one presses them.
	Buttons []nrf52840.Pin
	// Battery is the pin that has the battery's voltage, divided by Divider.
	Battery nrf52840.Pin
	Divider float64
	// ExternalFlash is the chip on the QSPI bus, if the firmware uses one.
	ExternalFlash *FlashChip
}

// FlashChip is a kind of serial flash.
type FlashChip struct {
	ID   [3]byte
	Size int
	// EraseTime is for 4 kB, and ProgramTime for 256 bytes.
	EraseTime, ProgramTime time.Duration
}

var p25q16h = &FlashChip{
	ID: [3]byte{0x85, 0x60, 0x15}, Size: 2 << 20, EraseTime: 8 * time.Millisecond, ProgramTime: 2 * time.Millisecond,
}

// Boards are those that can be emulated.
var Boards = []*Board{
	{
		Name: "RAK_4631", Marks: []string{"RAK 4631"},
		SPI: nrf52840.SPIPins{SCK: 43, MOSI: 44, MISO: 45}, NSS: 42, DIO1: 47, Busy: 46, Reset: 38,
		Buttons: []nrf52840.Pin{9, 31}, Battery: 5, Divider: 1.7113,
	},
	{
		Name: "RAK_3401", Marks: []string{"RAK 3401"},
		SPI: nrf52840.SPIPins{SCK: 3, MOSI: 30, MISO: 29}, NSS: 26, DIO1: 10, Busy: 9, Reset: 4,
		Buttons: []nrf52840.Pin{31}, Battery: 5, Divider: 1.7113,
	},
	{
		Name: "Heltec_t114", Marks: []string{"Heltec T114"},
		SPI: nrf52840.SPIPins{SCK: 19, MOSI: 22, MISO: 23}, NSS: 24, DIO1: 20, Busy: 17, Reset: 25,
		Buttons: []nrf52840.Pin{42}, Battery: 4, Divider: 4.9,
	},
	{
		Name: "Xiao_nrf52", Marks: []string{"Seeed Xiao-nrf52"},
		SPI: nrf52840.SPIPins{SCK: 45, MOSI: 47, MISO: 46}, NSS: 4, DIO1: 3, Busy: 29, Reset: 28,
		Buttons: []nrf52840.Pin{2}, Battery: 31, Divider: 3, ExternalFlash: p25q16h,
	},
	{
		Name: "ProMicro", Marks: []string{"ProMicro DIY"},
		SPI: nrf52840.SPIPins{SCK: 43, MOSI: 47, MISO: 2}, NSS: 45, DIO1: 10, Busy: 29, Reset: 9,
		Buttons: []nrf52840.Pin{32}, Battery: 31, Divider: 2.065,
	},
	{
		Name: "RAK_killer", Marks: []string{"RAK killer"},
		SPI: nrf52840.SPIPins{SCK: 2, MOSI: 45, MISO: 47}, NSS: 43, DIO1: 9, Busy: 29, Reset: 10,
		Buttons: []nrf52840.Pin{33}, Battery: 31, Divider: 2.025,
	},
}

// Named returns the board of a name, or nil.
func Named(name string) *Board {
	return find(func(b *Board) bool { return nodes.SameBoard(b.Name, name) })
}

// Of returns the board that an image was built for, or nil if it is none of Boards.
func Of(img *image.Image) *Board {
	return find(func(b *Board) bool { return slices.ContainsFunc(b.Marks, img.Has) })
}

func find(matches func(*Board) bool) *Board {
	if i := slices.IndexFunc(Boards, matches); i >= 0 {
		return Boards[i]
	}
	return nil
}
