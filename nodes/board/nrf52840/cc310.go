package nrf52840

import "encoding/binary"

// cc310 is the CryptoCell, as far as MeshCore uses it: SHA-256, AES-128, random numbers, and the arithmetic of
// signatures. Its engines take no time, so none is ever busy.
type cc310 struct {
	*peripheral
	wrapper *peripheral
	// requests and masked have a bit for each cause of the interrupt.
	requests uint32
	masked   *register
	sram     [cc310SRAMSize]byte

	flow *register
	// output is where the DMA will put what AES gives, and outputDone the interrupt that says so.
	output     []byte
	outputDone uint32

	aes  *ccAES
	hash *ccHash
}

const cc310SRAMSize = 2 << 10

// The causes of its interrupt.
const (
	ccReadSRAM    = 1 << 4
	ccWroteSRAM   = 1 << 5
	ccReadMemory  = 1 << 6
	ccWroteMemory = 1 << 7
	ccRandomReady = 1 << 10
)

// addCC310 declares the unit's switch, and its engines in the next page.
func addCC310(wrapper, p *peripheral) {
	const signature, identity, allMasked = 0x20E0_0000, 0xF000_0000, 0x01FF_FFFF
	cc := &cc310{peripheral: p, wrapper: wrapper}
	wrapper.setting(0x500, 0)
	p.status(0x928, identity)
	p.status(0xA24, signature)
	p.settings(0, 0x810, 0x818, 0x81C, 0x820) // the engines' clocks
	p.only(0xA0C, 0, "big-endian data in the CC310")
	p.only(0xA38, 0, "a key that is kept in the CC310")
	for _, busy := range []uint32{0x470, 0x910, 0x91C, 0xC20, 0xC38, 0xD20, 0xD38} {
		p.status(busy, 0)
	}

	cc.masked = p.watched(0xA04, allMasked, func() { cc.setRequests(cc.requests) })
	p.computed(0xA00, func() uint32 { return cc.requests })
	p.declare(0xA08, &register{write: func(causes uint32) { cc.setRequests(cc.requests &^ causes) }})

	cc.addDMA()
	cc.addSRAMWindow()
	cc.aes, cc.hash = addCCAES(p), addCCHash(p)
	addCCRandom(cc)
	addPKA(p)
}

func (cc *cc310) request(causes uint32) { cc.setRequests(cc.requests | causes) }

func (cc *cc310) setRequests(causes uint32) {
	cc.requests = causes
	cc.cpu.SetIRQ(cc.wrapper.line(), causes&^cc.masked.value != 0)
}

// only declares a setting of which one value is modelled.
func (p *peripheral) only(offset, modelled uint32, otherwise string) {
	p.declare(offset, &register{value: modelled, write: func(value uint32) {
		if value != modelled {
			p.unmodelled(otherwise)
		}
	}})
}

// words declares settings that follow each other.
func (p *peripheral) words(offset uint32, count int) []*register {
	registers := make([]*register, count)
	for i := range registers {
		registers[i] = p.setting(offset+4*uint32(i), 0)
	}
	return registers
}

// addDMA declares the four channels. Each has an address, and starts when it is given a length.
func (cc *cc310) addDMA() {
	const lengthMask = 1<<30 - 1
	channel := func(offset uint32, memory func(address, length uint32) []byte, start func([]byte)) {
		address := cc.setting(offset, 0)
		cc.declare(offset+4, &register{write: func(length uint32) { start(memory(address.value, length&lengthMask)) }})
	}
	cc.flow = cc.setting(0x900, 0)
	channel(0xC28, cc.ramAt, func(data []byte) { cc.feed(data, ccReadMemory) })
	channel(0xC30, cc.sramAt, func(data []byte) { cc.feed(data, ccReadSRAM) })
	channel(0xD28, cc.ramAt, func(room []byte) { cc.output, cc.outputDone = room, ccWroteMemory })
	channel(0xD30, cc.sramAt, func(room []byte) { cc.output, cc.outputDone = room, ccWroteSRAM })
}

// feed sends data through the engine that is selected.
func (cc *cc310) feed(data []byte, inputDone uint32) {
	const bypass, throughAES, throughHash = 0, 1, 7
	switch cc.flow.value {
	case bypass:
		cc.deliver(data)
	case throughAES:
		cc.deliver(cc.aes.process(data))
	case throughHash:
		cc.hash.process(data)
	default:
		cc.unmodelled("two of the CC310's engines at once")
	}
	cc.request(inputDone)
}

func (cc *cc310) deliver(data []byte) {
	if len(data) > len(cc.output) {
		cc.unmodelled("output of the CC310 that no DMA takes")
		return
	}
	cc.output = cc.output[copy(cc.output, data):]
	if len(data) > 0 && len(cc.output) == 0 {
		cc.request(cc.outputDone)
	}
}

// sramAt returns bytes of the unit's own memory. For any others it stops the chip, and returns nil.
func (cc *cc310) sramAt(address, length uint32) []byte {
	if uint64(address)+uint64(length) > cc310SRAMSize {
		cc.unmodelled("an address past the CC310's memory")
		return nil
	}
	return cc.sram[address:][:length]
}

// addSRAMWindow declares the CPU's way into the unit's memory. A read gives the word that the one before has fetched.
func (cc *cc310) addSRAMWindow() {
	address := cc.setting(0xF04, 0)
	next := func() []byte {
		address.value += 4
		return cc.sramAt(address.value-4, 4)
	}
	var fetched [4]byte
	cc.declare(0xF00, &register{
		unsteady: true,
		read: func() uint32 {
			value := binary.LittleEndian.Uint32(fetched[:])
			copy(fetched[:], next())
			return value
		},
		write: func(value uint32) { copy(next(), binary.LittleEndian.AppendUint32(nil, value)) },
	})
	cc.status(0xF08, 1)
}
