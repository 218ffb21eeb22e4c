package pipeline

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"example.com/flow/internal/database"
	"example.com/flow/internal/format"
	"example.com/flow/internal/table"
)

// existing finds what the output holds, for an append or an upsert.
func (r *run) existing(ctx context.Context) (database.ExistingTable, error) {
	session, err := r.lease.Session(ctx, r.Outputs[0].Database)
	if err == nil {
		r.rules.Basis, err = r.basis(ctx)
	}
	if err != nil {
		return database.ExistingTable{}, err
	}
	return session.Existing(ctx, r.target(r.Outputs[0], r.rules), r.mode)
}

// arrivals reads the sources as rows of the existing table, numbered by source, and gives the session that may take them.
func (r *run) arrivals(ctx context.Context, sources []format.Source, existing database.ExistingTable, number func(int) int64) (table.Rows, *database.Session, error) {
	options := r.read
	if r.queries() {
		// The options have done their work on the query's own inputs.
		options = format.ReadOptions{}
		options.Bad = r.read.Bad
	}
	rows, err := r.readWith(ctx, sources, existing, options)
	if err != nil {
		return nil, nil, err
	}
	rows = numbered(rows, sources, number)
	db := r.Outputs[0].Database
	if r.readsFrom(db) {
		if rows, err = r.spool(ctx, rows); err != nil {
			return nil, nil, err
		}
	}
	session, err := r.lease.Session(ctx, db)
	return rows, session, err
}

// offer is an input that an append may take.
type offer struct {
	database.AppendedInput
	source func() (format.Source, error)
}

func (r *run) append(ctx context.Context) error {
	output := r.Outputs[0]
	existing, err := r.existing(ctx)
	if err != nil {
		return err
	}
	offers, err := r.offers(ctx, existing)
	if err != nil {
		return err
	}
	if len(offers) == 0 && existing.Columns == nil {
		return noInput()
	}
	inputs, sources, corrected, err := r.choose(offers, existing)
	if err != nil {
		return err
	}
	var rows table.Rows
	var session *database.Session
	if len(inputs) > 0 {
		rows, session, err = r.arrivals(ctx, sources, existing, func(i int) int64 { return inputs[i].Number })
	} else {
		session, err = r.lease.Session(ctx, output.Database)
	}
	if err != nil {
		return err
	}
	outcome, err := session.Append(ctx, r.target(output, r.rules), existing, inputs, rows)
	if err == nil {
		r.sayAppended(written(output), outcome, len(inputs), len(offers)-len(inputs), corrected, existing.Columns == nil)
	}
	return err
}

// choose numbers the offers that are new or corrected, and names the latter.
func (r *run) choose(offers []offer, existing database.ExistingTable) (inputs []database.AppendedInput, sources []format.Source, corrected []string, err error) {
	byName, byHash := map[string]database.AppendedInput{}, map[string]string{}
	names := sourceNames{}
	last := existing.LastNumber
	for _, taken := range existing.Inputs {
		byName[taken.Name], byHash[taken.Hash] = taken, taken.Name
	}
	for _, o := range offers {
		switch earlier, known := byName[o.Name]; {
		case known && earlier.Hash == o.Hash:
			continue
		case known:
			o.Number, corrected = earlier.Number, append(corrected, o.Name)
		default:
			last++
			o.Number = last
			if twin, seen := byHash[o.Hash]; seen && !strings.HasPrefix(o.Name, resultName) {
				r.Warn(fmt.Sprintf("%s has the same content as %s, so %s now has those rows twice", o.Name, twin, r.Outputs[0].Name))
			}
		}
		source, err := o.source()
		if err != nil {
			return nil, nil, nil, err
		}
		names.distinguish(&source)
		byName[o.Name], byHash[o.Hash] = o.AppendedInput, o.Name
		inputs, sources = append(inputs, o.AppendedInput), append(sources, source)
	}
	return inputs, sources, corrected, nil
}

// offers lists the job's inputs, each with a hash of all that its rows depend on. A query
// runs once for each file of its first input; one that starts from a table is offered as a whole.
func (r *run) offers(ctx context.Context, existing database.ExistingTable) ([]offer, error) {
	each, shared := r.data, []Ref(nil)
	common := []string{r.recipe}
	if r.queries() {
		all := groups(r.data)
		if len(all) == 0 || all[0][0].isTable() {
			return r.offerResult(ctx, existing)
		}
		each, shared = all[0], present(slices.Concat(all[1:]...))
		common = append(common, r.script.Text)
		common = append(common, r.valuesIn(r.script, r.w.Databases.Syntax(r.home))...)
		for _, input := range shared {
			hash, err := r.hash(ctx, input)
			if err != nil {
				return nil, err
			}
			common = append(common, hash)
		}
	}
	var offers []offer
	for _, input := range present(each) {
		hash, err := r.hash(ctx, input)
		if err != nil {
			return nil, err
		}
		offers = append(offers, offer{database.AppendedInput{Name: r.identity(input), Hash: table.DigestText(append(common, hash)...)}, func() (format.Source, error) {
			if r.queries() {
				return r.querySource(shown(input), append([]Ref{input}, shared...)), nil
			}
			sources, err := r.sources(ctx, []Ref{input})
			if err != nil {
				return format.Source{}, err
			}
			return sources[0], nil
		}})
	}
	return offers, nil
}

const resultName = "the query's result"

// offerResult offers the query's rows as a new input, unless they are those that it gave last time.
func (r *run) offerResult(ctx context.Context, existing database.ExistingTable) ([]offer, error) {
	rows, err := r.querySource(resultName, r.data).Rows(ctx)
	if err != nil {
		return nil, err
	}
	held, err := r.hold(ctx, rows)
	if err != nil {
		return nil, err
	}
	taken := database.AppendedInput{Name: fmt.Sprint(resultName, " ", len(existing.Inputs)+1)}
	if taken.Hash, err = held.Query().Digest(ctx); err != nil {
		return nil, err
	}
	if count := len(existing.Inputs); count > 0 && existing.Inputs[count-1].Hash == taken.Hash {
		taken = existing.Inputs[count-1]
	}
	return []offer{{taken, func() (format.Source, error) { return format.Source{Name: resultName, Rows: held.Query().Rows}, nil }}}, nil
}
