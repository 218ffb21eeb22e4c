package mention

import "testing"

func pythonScripts() []example {
	return []example{
		{"import os, helper as h\nopen('a.txt')", "helper.py:py"},
		{"import pkg.deep.leaf", "pkg/__init__.py:py pkg/deep/__init__.py:py pkg/deep/leaf.py:py"},
		{"from pkg import (\n  mod as m,  # other\n  name,\n)\nother", "pkg/__init__.py:py pkg/mod.py:py"},
		{"from pkg import name, \\\n other; from space import part", "pkg/__init__.py:py pkg/other.py:py space/part.py:py"},
		{"def f():\n  if x: import helper\n  yield from pkg", "helper.py:py"},
		{"'''\nimport helper\n'''\n# import pkg\nx = r'\\' import pkg'", ""},
		{"import sys\nsys.path.insert(0, 'sub')\nimport helper", "sub/helper.py:py"},
		{"sys.path.append('sub')\nimport helper", "helper.py:py"},
		{"sys.path.append(os.path.join(os.path.dirname(os.path.abspath(__file__)), 'vendor'))\nimport extra", "vendor/extra.py:py"},
		{"ROOT = Path(__file__).resolve().parents[0]\nsys.path.insert(0, str(ROOT / 'vendor'))\nimport extra", "vendor/extra.py:py"},
		{"sys.path += ['vendor']\nimport extra", "vendor/extra.py:py"},
		{"sys.path.append('venv/lib/site-packages')\nimport numpy", ""},
		{"importlib.import_module('space.part'); exec(open('helper.py').read())", "space/part.py:py helper.py:py"},
	}
}

func TestPython(t *testing.T) {
	check(t, Python, "run.py", pythonScripts())
	check(t, Python, "pkg/deep/leaf.py", []example{
		{"from . import x\nfrom ..mod import y\nfrom .. import other", "pkg/deep/__init__.py:py pkg/__init__.py:py pkg/mod.py:py pkg/other.py:py"},
		{"import helper", "helper.py:py"},
	})
	check(t, Python, "pkg/__init__.py", []example{{"__all__ = [\n'mod', 'x']", "pkg/mod.py:py"}})
	check(t, Python, "sub/main.py", []example{{"import helper", "sub/helper.py:py"}})
	check(t, Python, "", []example{
		{"import helper\nopen('a.txt').read()  # b.txt\nx = [\"my file.txt\", 'sub']", "helper.py:py a.txt my file.txt"},
		{"open('a.txt', 'w'); open('o', mode='ab'); open('b.txt', 'rb')", "b.txt >a.txt >o"},
		{"out = 'a.txt'\ndf.to_csv(out); Path('o').write_text('b.txt'); shutil.copy('env', 'run')", "b.txt env >a.txt >o >run"},
		{"n = os.environ['name']\nopen(f'conf/{n}.yaml'); open('$[BASE]/a.txt'); open(os.path.join('sub', 'a.txt'))", "conf/big.yaml a.txt sub/a.txt"},
		{"os.system('cat a.txt'); subprocess.run(['sh', 'lib.sh']); db.sql(\"FROM 'ab.csv'\")", "a.txt lib.sh ab.csv"},
		{"glob.glob('data/*.csv'); Path('conf').glob('b*'); print('*')", "data/1.csv data/22.csv conf/big.yaml"},
	})
}

func TestR(t *testing.T) {
	check(t, R, "main.R", []example{
		{"source('x.R'); read.csv('ab.csv') # source('R/a.R')", "x.R:R"},
		{"sys.source(file = \"R/a.R\", envir = e)\nbase::source(\n  file.path('R', 'b.R'), local = TRUE)", "R/a.R:R R/b.R:R"},
		{"dir <- 'R'\nsource(here::here(dir, 'a.R')); source(paste0(dir, '/b.R')); source(r\"(x.R)\")", "R/a.R:R R/b.R:R x.R:R"},
		{"setwd('sub'); source('x.R')", "sub/x.R:R"},
		{"for (f in list.files('R', full.names = TRUE)) source(f)", "R/a.R:R R/b.R:R"},
		{"list.files('R'); source('x.R')", "x.R:R"},
	})
	check(t, R, "", []example{
		{"d <- read.csv('ab.csv')\nwrite.csv(d, 'a.txt'); cat('env', file = 'o'); ggsave('p.png')", "ab.csv env >a.txt >o >p.png"},
	})
}

func TestNode(t *testing.T) {
	check(t, Node, "js/main.js", []example{
		{"const a = require('./a'), d = require(\"./d\"), e = require(`./e`), fs = require('fs')", "js/a.js:js js/d.json js/e/index.js:js"},
		{"import {\n x\n} from './b.mjs'\nexport * from \"../x.js\"; import './c.cjs'; await import('./a.js')", "js/b.mjs:js x.js:js js/c.cjs:js js/a.js:js"},
		{"require('left'); require('../node_modules/left'); require('a'); read('./a.js')", ""},
		{"// require('./a')\n/* require('./d') */ s.split(/['\"]/); require('./e/')", "js/e/index.js:js"},
		{"require(path.join(__dirname, 'e', 'index')); require(`${__dirname}/a`)", "js/e/index.js:js js/a.js:js"},
	})
	check(t, Node, "", []example{
		{"require('./x'); fs.readFileSync(process.env.CONF); fs.writeFileSync('a.txt', 'b')", "x.js:js c.yaml >a.txt"},
	})
}

func TestOtherLanguages(t *testing.T) {
	check(t, Other, "lib/main.rb", []example{{"require_relative 'x'\nload(\"x.rb\")\nFile.read('a.txt') # load 'env'", "lib/x.rb:other x.rb:other"}})
	check(t, Other, "", []example{{"File.write('a.txt', File.read(\"conf/#{ENV['name']}.yaml\") + `cat b.txt`)", "conf/big.yaml b.txt >a.txt"}})
	check(t, Other, "n.ipynb", []example{
		{`{"cells": [{"cell_type": "markdown", "source": "import pkg"}, {"cell_type": "code", "source": ["x = 1\n", "import helper"]}]}`, "helper.py:py"},
	})
	check(t, Other, "n.Rmd", []example{{"It's source('R/a.R')\n```{r setup}\nsource('x.R')\n```\n", "x.R:R"}})
	check(t, None, "", []example{{"cat a.txt", ""}})
}

func TestSQL(t *testing.T) {
	check(t, SQL, "", []example{
		{"SELECT 'it''s', env FROM 'ab.csv' -- 'a.txt'\n/* 'b.txt' */ JOIN read_csv('conf/$[name].yaml')", "ab.csv conf/big.yaml"},
		{"SELECT replace(x, '*', ''), '*.txt' FROM read_csv(['data/*.csv']), read_text(:CONF)", "data/1.csv data/22.csv c.yaml"},
		{"COPY t TO 'a.txt';\n.import --csv ab.csv t\n\\i q.sql", "ab.csv q.sql:sql >a.txt"},
	})
}
