package nrf52840

import "slices"

// usbEndpoints is how many there are in each direction, without the isochronous one.
const usbEndpoints = 8

// usbd is the USB device. Each endpoint holds one packet, between EasyDMA and the host.
type usbd struct {
	*peripheral
	host *usbHost

	setup [8]*register
	// acknowledged is EPDATASTATUS: a bit for each endpoint whose packet the host has taken or given.
	acknowledged            *register
	address                 *register
	in, out                 [usbEndpoints]endpoint
	wasReset, gotSetup      event
	controlData, bulkData   event
	dmaStarted, causeRaised event
}

type endpoint struct {
	buffer
	ended  event
	packet []byte
	// ready says of an IN endpoint that it has a packet, and of an OUT endpoint that it has room for one.
	ready bool
}

func addUSBD(p *peripheral, startRegulator func()) *usbHost {
	u := &usbd{
		peripheral: p, acknowledged: p.flags(0x46C, 0), address: p.status(0x470, 0),
		wasReset: p.event(0x100), dmaStarted: p.event(0x104), controlData: p.event(0x128),
		causeRaised: p.event(0x158), gotSetup: p.event(0x15C), bulkData: p.event(0x160),
	}
	u.host = newUSBHost(u)
	for i := range uint32(usbEndpoints) {
		u.setup[i] = p.status(0x480+4*i, 0)
		u.addIn(i)
		u.addOut(i)
	}
	u.addPower(startRegulator)
	p.task(0x050, u.host.requestEnded)                     // EP0STATUS
	p.task(0x054, u.host.requestEnded)                     // EP0STALL
	p.settings(0, 0x024, 0x048)                            // the isochronous tasks, which drivers only clear
	p.settings(0, 0x50C, 0x518, 0x51C, 0x52C)              // DTOGGLE, EPSTALL, ISOSPLIT, LOWPOWER
	p.settings(1, 0x510, 0x514)                            // EPINEN, EPOUTEN
	p.flags(0x468, 0)                                      // EPSTATUS
	for _, offset := range []uint32{0x12C, 0x150, 0x154} { // ENDISOIN, ENDISOOUT and SOF are never raised
		p.event(offset)
	}
	return u.host
}

func (u *usbd) addPower(startRegulator func()) {
	const causeReady = 1 << 11
	cause := u.flags(0x400, 0)
	var enable, pullUp *register
	enable = u.watched(0x500, 0, func() {
		if enable.value&1 != 0 {
			startRegulator()
			cause.value |= causeReady
			u.raise(u.causeRaised)
		}
	})
	pullUp = u.watched(0x504, 0, func() { u.host.setAttached(pullUp.value&1 != 0) })
}

func (u *usbd) addIn(n uint32) {
	e := &u.in[n]
	e.buffer, e.ended = u.buffer(0x600+0x14*n), u.event(0x108+4*n)
	u.task(0x004+4*n, func() { // STARTEPIN
		e.packet, e.ready = append(e.packet[:0], u.memory(e.buffer)...), true
		e.amount.value = uint32(len(e.packet))
		u.raise(u.dmaStarted | e.ended)
		u.host.pollSoon()
	})
}

func (u *usbd) addOut(n uint32) {
	e := &u.out[n]
	e.buffer, e.ended = u.buffer(0x700+0x14*n), u.event(0x130+4*n)
	makeRoom := func() {
		e.ready = true
		u.host.pollSoon()
	}
	u.computed(0x4A0+4*n, func() uint32 { return uint32(len(e.packet)) }).write = func(uint32) { makeRoom() } // SIZE
	u.task(0x028+4*n, func() {                                                                                // STARTEPOUT
		e.amount.value = uint32(copy(u.memory(e.buffer), e.packet))
		u.raise(u.dmaStarted | e.ended)
		makeRoom()
	})
}

// What follows is the device as its host reaches it.

func (u *usbd) reset() {
	for i := range usbEndpoints {
		u.in[i].ready, u.out[i].ready = false, false
	}
	u.acknowledged.value, u.address.value = 0, 0
	u.raise(u.wasReset)
}

func (u *usbd) request(setup [8]byte) {
	for i, b := range setup {
		u.setup[i].value = uint32(b)
	}
	if setup[1] == setAddress {
		u.address.value = uint32(setup[2])
	}
	u.raise(u.gotSetup)
}

// take returns the packet of an IN endpoint, if it has one. It is valid until the program runs.
func (u *usbd) take(n int) (packet []byte, ok bool) {
	e := &u.in[n]
	if !e.ready {
		return nil, false
	}
	e.ready = false
	if n == 0 {
		u.raise(u.controlData)
	} else {
		u.acknowledged.value |= 1 << n
		u.raise(u.bulkData)
	}
	return e.packet, true
}

// give hands a packet to a bulk OUT endpoint, and reports whether it had room.
func (u *usbd) give(n int, packet []byte) bool {
	e := &u.out[n]
	if !e.ready {
		return false
	}
	e.packet, e.ready = slices.Clone(packet), false
	u.acknowledged.value |= 1 << (16 + n)
	u.raise(u.bulkData)
	return true
}
