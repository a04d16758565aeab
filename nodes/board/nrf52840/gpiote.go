package nrf52840

// addGPIOTE declares the channels that turn a pin's edges into events.
func addGPIOTE(p *peripheral, g *gpio) {
	const modeMask, eventMode, taskMode = 3, 1, 3
	const rising, falling = 1 << 16, 1 << 17
	var channels [8]struct {
		config *register
		edge   event
	}
	for i := range channels {
		channel := &channels[i]
		channel.edge = p.event(0x100 + 4*uint32(i))
		channel.config = p.watched(0x510+4*uint32(i), 0, func() {
			if channel.config.value&modeMask == taskMode {
				p.unmodelled("the task mode of GPIOTE")
			}
		})
	}
	port := p.event(0x17C)
	p.onEnable = func() {
		if p.enabled&port != 0 {
			p.unmodelled("the PORT event of GPIOTE")
		}
	}
	g.onEdge = func(pin Pin, high bool) {
		polarity := uint32(falling)
		if high {
			polarity = rising
		}
		for _, channel := range channels {
			config := channel.config.value
			if config&modeMask == eventMode && Pin(config>>8&63) == pin && config&polarity != 0 {
				p.raise(channel.edge)
			}
		}
	}
}
