package fault

import (
	"cmp"

	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
	"github.com/meshbenchd/meshbench/transports/link"
)

// bootMessage has a `>`, with which MeshCore's frames toward the app begin.
const bootMessage = "boot> ok\r\n"

func debugText(f *pb.DebugTextFault) (Start, error) {
	c, text := chance{f.Probability, f.GetCount()}, cmp.Or(f.GetText(), bootMessage)
	return onLink(func(env Env, l Link) (func(), error) {
		strikes := c.striker(env)
		return l.Pipe(false).Insert(env.GetId(), func(next func(link.Chunk)) link.Stage {
			return link.Tokens(l.Framing().Split(false), link.Func(func(token link.Chunk) {
				if name := l.Framing().Name(token.Data, false); name != "" && strikes() {
					env.Fired("printed %q before %s", text, name)
					next(link.Bytes([]byte(text)))
				}
				next(token)
			}), next)
		}), nil
	}), c.check()
}
