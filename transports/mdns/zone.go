package mdns

import (
	"net/netip"
	"slices"
	"strings"

	dns "golang.org/x/net/dns/dnsmessage"
)

const (
	// How long a record may be cached, in seconds.
	lifetime, plainLifetime = 120, 10
	// sole is the bit of a record's class which says that no one else has records of that name.
	sole         = 1 << 15
	longestLabel = 63
)

// zone is the records of one service on one network. The first lists the service's type.
type zone struct{ records []dns.Resource }

func newZone(s Service, at netip.AddrPort) *zone {
	name := func(text string) dns.Name { return dns.MustNewName(text + ".local.") }
	place := strings.NewReplacer(".", "-", ":", "-").Replace(at.String())
	label := strings.ReplaceAll(s.Name, ".", " ") // a dot would end it
	label = strings.ToValidUTF8(label[:min(len(label), longestLabel-len(place)-1)], "") + " " + place
	service, instance, host := name(s.Type), name(label+"."+s.Type), name("meshbench-"+place)

	z := &zone{}
	add := func(owner dns.Name, kind dns.Type, class dns.Class, body dns.ResourceBody) {
		z.records = append(
			z.records,
			dns.Resource{Header: dns.ResourceHeader{Name: owner, Type: kind, Class: class}, Body: body},
		)
	}
	add(name("_services._dns-sd._udp"), dns.TypePTR, dns.ClassINET, &dns.PTRResource{PTR: service})
	add(service, dns.TypePTR, dns.ClassINET, &dns.PTRResource{PTR: instance})
	add(instance, dns.TypeSRV, dns.ClassINET|sole, &dns.SRVResource{Port: at.Port(), Target: host})
	add(instance, dns.TypeTXT, dns.ClassINET|sole, &dns.TXTResource{TXT: append([]string{"txtvers=1"}, s.Text...)})
	add(host, dns.TypeA, dns.ClassINET|sole, &dns.AResource{A: at.Addr().As4()})
	return z
}

// announcement returns the message that tells everyone of the service, or with a ttl of 0 that it has gone.
func (z *zone) announcement(ttl uint32) ([]byte, error) {
	m := dns.Message{Header: dns.Header{Response: true, Authoritative: true}, Answers: slices.Clone(z.records[1:])}
	for i := range m.Answers {
		m.Answers[i].Header.TTL = ttl
	}
	return m.Pack()
}

// answer returns the reply to a query, or nil if it asks for nothing that is here. The records that
// were not asked for go along, since the asker will want them next.
func (z *zone) answer(query []byte, plain bool) []byte {
	var parser dns.Parser
	header, err := parser.Start(query)
	if err != nil || header.Response || header.OpCode != 0 {
		return nil
	}
	questions, _ := parser.AllQuestions() // none, if they are damaged
	reply := dns.Message{Header: dns.Header{Response: true, Authoritative: true}}
	if plain {
		reply.ID, reply.Questions = header.ID, questions
	}
	for _, record := range z.records {
		h := &record.Header
		h.TTL = lifetime
		if plain {
			h.TTL, h.Class = plainLifetime, dns.ClassINET
		}
		if slices.ContainsFunc(questions, func(q dns.Question) bool {
			return (q.Type == h.Type || q.Type == dns.TypeALL) && strings.EqualFold(q.Name.String(), h.Name.String())
		}) {
			reply.Answers = append(reply.Answers, record)
		} else if h.Type != dns.TypePTR {
			reply.Additionals = append(reply.Additionals, record)
		}
	}
	if len(reply.Answers) == 0 {
		return nil
	}
	packed, _ := reply.Pack() // nil, if a question cannot be repeated
	return packed
}
