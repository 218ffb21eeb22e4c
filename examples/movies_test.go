package examples

import (
	"io/fs"
	"os"
	"strings"
	"testing"

	"example.com/flow/internal/testenv"
)

func TestMovies(t *testing.T) {
	p := copyOf(t, "movies", "python3", "jupyter-nbconvert")
	p.env = append(p.env, "IPYTHONDIR="+t.TempDir())
	p.build()
	db := p.sqlite("flow.db")
	p.equal(db.query("SELECT count(*), min(votes) > 0 FROM rated"), "30|1")
	p.equal(db.query("SELECT title, genres FROM rated WHERE id IN (2, 5, 33) ORDER BY id"),
		"Movie 2|Comedy, Documentary, Science Fiction", "Movie 5|", "Movie 33, Part Two|Adventure, Science Fiction")
	p.contains(p.read("out/explore.ipynb"), "22 movies have at least 100 votes")
	p.contains(strings.Join(strings.Fields(p.read("out/summary.md")), " "),
		"| Science Fiction | 10 | 7.25 | | Adventure | 7 | 7.01 | | Comedy | 16 | 6.79 |")
	p.hasChart("out/ratings.png")

	p.contains(p.build("--var=MIN_VOTES=1000"), "Done (1 step")
	p.contains(p.read("out/explore.ipynb"), "13 movies have at least 1000 votes")

	p.check(fs.WalkDir(os.DirFS(p.path(".flow")), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() && strings.Contains(p.read(".flow/"+name), "stand-in-key") {
			t.Errorf("the key is in .flow/%s", name)
		}
		return err
	}))

	fetched := p.read("out/movies.json")
	p.write(".env", "MOVIES_API_KEY=another-key\n")
	p.contains(p.exits(1, testenv.Flow(t), "+out/movies.json"), "401")
	if p.read("out/movies.json") != fetched {
		t.Error("a refused fetch changed the movies")
	}
}
