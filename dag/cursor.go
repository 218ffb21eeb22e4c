package dag

import "example.com/flow/parser"

// cursor finds a series of nodes. Instances come in order, so one name's nodes tend to be
// evenly spaced, and a guess is cheaper than a look into a large map.
type cursor struct{ last, stride NodeID }

func findNext[Path string | []byte](g *Graph, c *cursor, place parser.Place, path Path) (NodeID, bool) {
	for _, id := range [...]NodeID{c.last + c.stride, c.last} {
		if id >= 0 && int(id) < len(g.Nodes) {
			if node := &g.Nodes[id]; node.Path == string(path) && node.Place == place && !node.Unknown {
				c.last = id
				return id, true
			}
		}
	}
	id, ok := g.index[space(place, false)][string(path)]
	if ok {
		c.last, c.stride = id, id-c.last
	}
	return id, ok
}
