// Package nrf52840 is the parts of Nordic's nRF52840 that mesh firmware uses, after its product specification, around
// a Cortex-M4F. Each peripheral has a file, in which it declares its registers. An access to any other stops the chip.
//
// Nothing is polled. A peripheral changes only when it is accessed or when one of its alarms rings, so the CPU runs
// undisturbed from one alarm to the next.
package nrf52840

import (
	"math/rand/v2"
	"time"

	"github.com/meshbenchd/meshbench/engine"
	"github.com/meshbenchd/meshbench/nodes/board/cortexm"
	"github.com/meshbenchd/meshbench/nodes/board/nor"
)

// The sizes of the chip's memories.
const (
	FlashSize = 1 << 20
	RAMSize   = 256 << 10
)

// Config is a chip and what it is soldered to.
type Config struct {
	// Flash has FlashSize bytes.
	Flash *nor.Memory
	// VectorTable is where the application starts. The bootloader and the SoftDevice below it are not run.
	VectorTable uint32
	// ExternalFlash is the chip on the QSPI bus, or nil.
	ExternalFlash *SerialFlash
	Circuit       Circuit
	// DeviceID is the chip's serial number.
	DeviceID uint64
	// Random is the noise behind its random numbers.
	Random *rand.Rand
	// SoftReset says that the program asked for this start. Otherwise the power has just come on.
	SoftReset bool
	// EveryCycle runs the passes of a polling loop in which nothing can change, too.
	EveryCycle bool
	// InstantFlash has an erase or a write of Flash take no time.
	InstantFlash bool
}

// Circuit is what lies outside the chip's pins. It may call the chip's SetPin and Now, and set alarms.
type Circuit interface {
	// Drive says that the chip has begun to drive a pin to a level.
	Drive(pin Pin, high bool)
	// Exchange clocks a byte out on an SPI bus, and returns the one that comes in meanwhile.
	Exchange(bus SPIPins, out byte) byte
	// Voltage returns the volts that the circuit holds a pin at, if it does.
	Voltage(pin Pin) (volts float64, ok bool)
	// Celsius returns the chip's temperature.
	Celsius() float64
}

// Chip is an nRF52840 from one reset to the next. Its times count from that reset.
type Chip struct {
	config Config
	cpu    *cortexm.CPU
	ram    []byte

	peripherals peripheralMap
	alarms      []*Alarm
	// ringing is the alarm that is being served, or nil.
	ringing *Alarm
	// unchanged says that nothing but the program has changed what it can read, since the CPU was last told so.
	unchanged bool

	gpio *gpio
	host *usbHost
}

// New returns a chip that is about to run the application's first instruction.
func New(config Config) *Chip {
	const interrupts, priorityBits = 48, 3
	c := &Chip{config: config, ram: make([]byte, RAMSize)}
	c.cpu = cortexm.New(cortexm.Config{
		Flash: config.Flash.Data, RAM: c.ram, Bus: bus{c}, SVC: c.softDeviceCall,
		Interrupts: interrupts, PriorityBits: priorityBits, EveryCycle: config.EveryCycle,
	})
	c.cpu.Reset(config.VectorTable)
	c.addPeripherals()
	return c
}

// addPeripherals is the chip's memory map.
func (c *Chip) addPeripherals() {
	addFICR(c.add(0x1000_0000))
	addUICR(c.add(0x1000_1000))
	clockAndPower := c.add(0x4000_0000)
	addClock(clockAndPower)
	startUSBRegulator := addPower(clockAndPower)
	addUARTE(c.add(0x4000_2000))
	addTWIM(c.add(0x4000_3000))
	addTWIM(c.add(0x4000_4000))
	c.gpio = addGPIO(c.add(0x5000_0000))
	addGPIOTE(c.add(0x4000_6000), c.gpio)
	addSAADC(c.add(0x4000_7000))
	addTimer(c.add(0x4000_8000))
	addTimer(c.add(0x4000_9000))
	addTimer(c.add(0x4000_A000))
	addRTC(c.add(0x4000_B000))
	addTemp(c.add(0x4000_C000))
	addRNG(c.add(0x4000_D000))
	addWDT(c.add(0x4001_0000))
	addRTC(c.add(0x4001_1000))
	addNVMC(c.add(0x4001_E000))
	addSPIM(c.add(0x4002_3000))
	addRTC(c.add(0x4002_4000))
	c.host = addUSBD(c.add(0x4002_7000), startUSBRegulator)
	addUARTE(c.add(0x4002_8000))
	addQSPI(c.add(0x4002_9000))
	addSPIM(c.add(0x4002_F000))
	for _, base := range []uint32{0x4001_C000, 0x4002_1000, 0x4002_2000, 0x4002_D000} {
		addPWM(c.add(base))
	}
	addCC310(c.add(0x5002_A000), c.add(0x5002_B000))
	addErrata(c)
}

// Run runs the chip until a time. The error is ErrSystemOff, cortexm.ErrResetRequested, a *cortexm.Fault, or something
// else that the program has done and that the chip cannot go on from.
func (c *Chip) Run(until time.Duration) error {
	for {
		alarm := c.nextAlarm()
		err := c.runCPU(cyclesAt(min(alarm.at, until)))
		if err != nil {
			return err
		}
		now := min(c.Now(), until)
		if alarm = c.nextAlarm(); alarm.at <= now {
			c.ring(alarm)
		} else if now == until {
			return nil
		}
	}
}

func (c *Chip) runCPU(until uint64) error {
	if c.unchanged {
		return c.cpu.Resume(until)
	}
	c.unchanged = true
	return c.cpu.Run(until)
}

// Now returns the chip's time. It can be ahead of what Run was given, by a few cycles or by an operation on the flash.
func (c *Chip) Now() time.Duration {
	if c.ringing != nil {
		return c.ringing.rangAt
	}
	return timeAt(c.cpu.Cycles())
}

// Asleep reports whether the CPU waits for an interrupt.
func (c *Chip) Asleep() bool { return c.cpu.Asleep() }

// Next returns a time before which the chip does nothing by itself, or engine.Never.
func (c *Chip) Next() time.Duration {
	if c.Asleep() {
		return c.nextAlarm().at
	}
	return min(c.Now(), c.nextAlarm().at)
}

// RAM returns the memory at cortexm.RAMBase, to be read only.
func (c *Chip) RAM() []byte { return c.ram }

// Register returns one of the CPU's registers.
func (c *Chip) Register(n int) uint32 { return c.cpu.Register(n) }

// The CPU runs at 64 MHz, which is 8 cycles in 125 ns.
func timeAt(cycles uint64) time.Duration { return time.Duration(cycles * 125 / 8) }
func cyclesAt(t time.Duration) uint64    { return (uint64(t)*8 + 124) / 125 }

// Alarm calls a function at a time of the chip's.
type Alarm struct {
	chip       *Chip
	at, rangAt time.Duration
	do         func()
}

// NewAlarm returns an alarm that is not set.
func (c *Chip) NewAlarm(do func()) *Alarm {
	alarm := &Alarm{chip: c, at: engine.Never, do: do}
	c.alarms = append(c.alarms, alarm)
	return alarm
}

// Set makes the alarm ring once, at a time, in place of any other. engine.Never cancels it.
func (a *Alarm) Set(at time.Duration) {
	a.at = at
	if at != engine.Never {
		a.chip.cpu.EndRunBy(cyclesAt(at))
	}
}

func (a *Alarm) setIn(d time.Duration) { a.Set(a.chip.Now() + d) }
func (a *Alarm) cancel()               { a.at = engine.Never }
func (a *Alarm) isSet() bool           { return a.at != engine.Never }

// nextAlarm returns the alarm that rings first. Of those that ring together, it is the one that was made first.
func (c *Chip) nextAlarm() *Alarm {
	next := c.alarms[0]
	for _, alarm := range c.alarms[1:] {
		if alarm.at < next.at {
			next = alarm
		}
	}
	return next
}

func (c *Chip) ring(alarm *Alarm) {
	alarm.rangAt, alarm.at = alarm.at, engine.Never
	c.ringing, c.unchanged = alarm, false
	alarm.do()
	c.ringing = nil
}
