package mdns

import (
	"net/netip"
	"strings"
	"testing"

	dns "golang.org/x/net/dns/dnsmessage"
)

// Query returns a message that asks for a name's PTR records.
func Query(name string) []byte {
	packed, _ := (&dns.Message{Header: dns.Header{ID: 7}, Questions: []dns.Question{{Name: dns.MustNewName(name), Type: dns.TypePTR, Class: dns.ClassINET}}}).Pack()
	return packed
}

func FuzzAnswer(f *testing.F) {
	f.Add("Alice", Query("_meshtastic._tcp.local."), true)
	f.Add(strings.Repeat("é.", 40), Query("_services._dns-sd._udp.local."), false)
	f.Fuzz(func(t *testing.T, name string, query []byte, plain bool) {
		z := newZone(Service{Name: name, Type: "_meshtastic._tcp"}, netip.MustParseAddrPort("192.168.100.200:65535"))
		if _, err := z.announcement(lifetime); err != nil {
			t.Fatalf("%q cannot be announced: %v", name, err)
		}
		if reply := z.answer(query, plain); reply != nil && (new(dns.Message).Unpack(reply) != nil || z.answer(reply, plain) != nil) {
			t.Fatalf("the reply %x is damaged, or would be answered in turn", reply)
		}
	})
}
