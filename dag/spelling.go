package dag

// spelling is how a pattern's instance came to a name. The zero value is a name that no pattern spelt.
type spelling struct {
	rule   *rule
	name   *patternName
	values []string
}

func (b *builder) spellingOf(id NodeID) spelling {
	if producer := b.Nodes[id].Producer; producer != NoStep {
		step := &b.Steps[producer]
		for _, edge := range step.Outputs {
			if edge.Node == id && len(step.values) > 0 && int(edge.Name) < len(step.rule.outputs) {
				return spelling{step.rule, &step.rule.outputs[edge.Name], step.values}
			}
		}
	}
	return spelling{}
}

// match fills in r's values for path, which must fit name. "north_ph_2" fits {site}_{probe} in two ways,
// so the values that it was spelt from are tried first: by place if the two patterns are alike, and else by name.
func (from spelling) match(r *rule, name *patternName, path string, values []string) bool {
	if from.rule != nil && (len(name.Slots) > 1 || name.HasStar) {
		given := from.name.spell(from.values)
		alike := name.SameShape(from.name.Pattern)
		for i, slot := range name.Slots {
			for j, other := range from.name.Slots {
				if alike && i == j || !alike && r.names[slot] == from.rule.names[other] {
					values[slot] = given[other]
				}
			}
		}
		if name.Match(path, values) {
			return true
		}
		clear(values)
	}
	return name.Match(path, values)
}
