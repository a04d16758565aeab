package driver_test

import (
	"fmt"
	"testing"
	"time"
)

func TestAnAppsTextDoesNotOvertakeACommandThatIsUnderWay(t *testing.T) {
	b := start(t, "A-B", client("A"), client("B"))
	alice, bob := b.named("A").connect(), b.named("B")
	for lead := time.Millisecond; lead < 400*time.Millisecond; lead += 70 * time.Millisecond {
		alice.Type("forget B", time.Minute, func(_ string, err error) { want(t, "error", err, nil) })
		b.run(lead)
		id := alice.post(bob.num, text("hello"))
		b.run(11 * time.Minute) // B announces itself only once in ten
		want(t, fmt.Sprint("verdicts after ", lead), alice.verdicts(id), "A:39")
		bob.do("advert")
		b.run(20 * time.Second)
	}
}
