package program

// USBD's registers.
const (
	usbd          = 0x4002_7000
	usbStartIn    = usbd + 0x004
	usbStartOut   = usbd + 0x028
	usbEndRequest = usbd + 0x050
	usbReset      = usbd + 0x100
	usbControlIn  = usbd + 0x128
	usbSetup      = usbd + 0x15C
	usbDataStatus = usbd + 0x46C
	usbRequest    = usbd + 0x484
	usbOutSize    = usbd + 0x4A0
	usbIn         = usbd + 0x600
	usbOut        = usbd + 0x700

	// The serial port's endpoints.
	inEndpoint, outEndpoint = 2, 3
)

// SerialReceived is the register that says how many bytes the last ReadSerial has read.
const SerialReceived = usbOut + 0x14*outEndpoint + 8

// OpenSerial answers the host's enumeration as a CDC serial port, until DTR is raised. It overwrites a buffer.
func (p *Program) OpenSerial(buffer uint32) {
	const setAddress, getDescriptor, setConfiguration, setControlLineState = 0x05, 0x06, 0x09, 0x22
	descriptors := []byte{
		9, 2, 41, 0, 2, 1, 0, 0x80, 50, // the configuration
		9, 4, 0, 0, 0, 0x02, 2, 0, 0, // the control interface
		9, 4, 1, 0, 2, 0x0A, 0, 0, 0, // the data interface
		7, 5, outEndpoint, 2, 64, 0, 0,
		7, 5, 0x80 | inEndpoint, 2, 64, 0, 0,
	}
	p.Store(usbd+0x500, 1) // ENABLE
	p.Await(usbd+0x400, 1<<11, 1<<11)
	p.AwaitEvent(0x4000_0124) // POWER's USBPWRRDY
	p.Store(usbd+0x504, 1)    // USBPULLUP
	p.AwaitEvent(usbReset)
	for _, request := range []uint32{setAddress, getDescriptor, setConfiguration, setControlLineState} {
		p.AwaitEvent(usbSetup)
		p.Await(usbRequest, 0xFF, request)
		if request == getDescriptor {
			p.StoreBytes(buffer, descriptors)
			p.Store(usbIn+4, uint32(len(descriptors)))
			p.Store(usbIn, buffer)
			p.Store(usbStartIn, 1)
			p.AwaitEvent(usbControlIn)
		}
		if request != setAddress {
			p.Store(usbEndRequest, 1)
		}
	}
	p.Store(usbOutSize+4*outEndpoint, 0)
}

// ReadSerial waits for a packet from the host, and puts it in a buffer of 64 bytes.
func (p *Program) ReadSerial(buffer uint32) {
	p.awaitData(1 << (16 + outEndpoint))
	p.Store(usbOut+0x14*outEndpoint, buffer)
	p.Copy(usbOut+0x14*outEndpoint+4, usbOutSize+4*outEndpoint)
	p.Store(usbStartOut+4*outEndpoint, 1)
}

// WriteSerial sends the host as many bytes as the word at an address says.
func (p *Program) WriteSerial(buffer, lengthAt uint32) {
	p.Store(usbIn+0x14*inEndpoint, buffer)
	p.Copy(usbIn+0x14*inEndpoint+4, lengthAt)
	p.Store(usbStartIn+4*inEndpoint, 1)
	p.awaitData(1 << inEndpoint)
}

func (p *Program) awaitData(endpoint uint32) {
	p.Await(usbDataStatus, endpoint, endpoint)
	p.Store(usbDataStatus, endpoint)
}
