package diagram

type nodeJSON struct {
	Name    string `json:"name"`
	State   string `json:"state"`
	Steps   int    `json:"steps"`
	Sources int    `json:"sources"`
	WillRun bool   `json:"will_run"`
	Forced  bool   `json:"forced"`
}

// JSON gives the fields of --graph --json. An edge is a pair of indexes into the nodes.
func (d *Diagram) JSON() map[string]any {
	nodes, edges := make([]nodeJSON, len(d.Nodes)), make([][2]int, len(d.Edges))
	for n, node := range d.Nodes {
		nodes[n] = nodeJSON{node.Name, node.State.String(), len(node.Steps), len(node.Sources), node.WillRun, node.Forced}
	}
	for e, edge := range d.Edges {
		edges[e] = [2]int{edge.From, edge.To}
	}
	return map[string]any{"nodes": nodes, "edges": edges}
}
