package model_test

import (
	"testing"
	"time"

	"github.com/meshbenchd/meshbench/engine"
	"github.com/meshbenchd/meshbench/nodes/meshcore/model/internal/server"
	mc "github.com/meshbenchd/meshbench/nodes/meshcore/wire"
)

// This goes where the comparison cannot: to input that crashes or hangs the firmware, and to any setting.
func TestANodeStillAnswersAfterAnyGarbage(t *testing.T) {
	for _, role := range allRoles {
		b := builtinBench(t, specOf(role, memory()))
		m := &monkey{bench: b, Rand: engine.Stream(1, "garbage", role.String()), tag: u32(0)}
		starts := server.Commands(nodeType(role))
		for range 3000 {
			if role == companion {
				frame := m.commandFrame()
				b.rig.Write(mc.AppendFrame(nil, oneOf(m, frame, m.damage(frame, 1), mc.Command(m.IntN(66)).Frame(m.bytes(m.size(200)))), true))
			} else {
				value := oneOf(m, "", "on", "-1", "nan", "-inf", "1e40", "4294967295", "99999999999999999999", "150,7,12,8,2147483647", m.line())
				b.rig.Write([]byte(oneOf(m, starts...) + value + "\r"))
			}
			p := oneOf(m, m.payload(), b.from(alice, mc.Type(m.IntN(9)), m.bytes(m.size(170))))
			data := m.damage(along(oneOf(m, p, flood(p)), oneOf(m, hops(), m.path(), b.through(0))).Encode(), 0)
			b.rig.Node().Receive(b.rig.Now(), &engine.Packet{Data: data[:min(len(data), mc.MaxPacket)]}, signalOf(-120, -20))
			must(t, b.rig.Run(time.Duration(m.IntN(3000))*time.Millisecond))
			if b.rig.Output, b.rig.Transmitted = nil, nil; b.rig.Reboots > 0 || !b.rig.Radio().Valid() {
				must(t, b.rig.Cycle())
			}
		}
		b.cycle()
		if role == companion {
			expect(t, "the reply to a query", mc.Code(b.do(mc.CmdGetDeviceTime)[0]), mc.RespCurrTime)
		} else {
			expect(t, "the reply to a query", b.ask("board"), "meshbench built-in model")
		}
	}
}

// FuzzNode gives a node that has a peer any UART input, any packet, and any plaintext from that peer.
func FuzzNode(f *testing.F) {
	f.Add(byte(0), []byte("<\x01\x00\x03<\x01\x00\x0f"), []byte{0x26, 0, 1}, byte(mc.TypePath), []byte{0x3F})
	f.Add(byte(1), []byte("set af -1\rset rxdelay 20\rregion def a b|a\r"), []byte{0x11, 0}, byte(mc.TypeText), []byte("\xff\xff\xff\xff\x04set dutycycle nan"))
	f.Add(byte(2), []byte("room.post x\r"), []byte{0x0D, 0, 1, 2, 3, 4}, byte(mc.TypeRequest), []byte("\xff\xff\xff\xff\x02"))
	f.Add(byte(3), []byte("time 4294967295\r"), []byte{0x2E, 0, 0x80}, byte(mc.TypeAnonRequest), []byte{})
	f.Fuzz(func(t *testing.T, role byte, input, packet []byte, kind byte, plain []byte) {
		b := builtinBench(t, specOf(allRoles[role%4], memory()))
		if b.role == companion {
			b.add(alice, mc.NodeRoom)
			b.frame(append([]byte{kind}, plain...))
		}
		b.hear(b.login(alice, "password"))
		b.write(input)
		for _, data := range [][]byte{packet, b.from(alice, mc.Type(kind&15), plain).Encode()} {
			b.hearBytes(data[:min(len(data), mc.MaxPacket)])
		}
		b.wait(time.Minute)
		b.cycle()
	})
}
