package fault

func powerCut(_ Env, node Node) (func(), error) { return node.CutPower() }

func restart(erase bool) Start {
	return onNode(func(_ Env, node Node) (func(), error) { return nil, node.Restart(erase) })
}
