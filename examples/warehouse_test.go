package examples

import (
	"os"
	"strings"
	"testing"

	"example.com/flow/internal/testenv"
)

const countSQLiteTables = "SELECT count(*) FROM sqlite_schema WHERE type = 'table' AND name GLOB '*_[0-9][0-9]'"

func TestWarehouseInOneRun(t *testing.T) {
	p := copyOf(t, "warehouse", "python3")
	if out := p.build(); strings.Contains(out, "warning") {
		t.Errorf("the run warns:\n%s", out)
	}
	p.equal(p.sqlite("flow.db").query(countSQLiteTables), "200")
}

func TestWarehouseInSQLite(t *testing.T) {
	p := copyOf(t, "warehouse", "python3")
	db := p.sqlite("flow.db")
	checkWarehouse(p, db, countSQLiteTables)
	p.equal(db.query("SELECT DISTINCT typeof(order_no), typeof(amount_eur), typeof(`2001`) FROM orders_01, visitors_01"), "text|real|integer")
}

func TestWarehouseInMySQL(t *testing.T) {
	for _, server := range []string{"FLOW_TEST_MYSQL", "FLOW_TEST_ORACLE_MYSQL"} {
		t.Run(server, func(t *testing.T) {
			p := copyOf(t, "warehouse", "python3")
			db := p.mysql(server)
			checkWarehouse(p, db, "SELECT count(*) FROM information_schema.tables WHERE table_schema = database() AND table_name REGEXP '_[0-9]{2}$'")
			p.equal(db.query(`SELECT data_type FROM information_schema.columns WHERE table_schema = database()
				AND table_name = 'orders_01' AND column_name IN ('placed', 'amount_eur') ORDER BY ordinal_position`), "date", "double")
		})
	}
}

func checkWarehouse(p *project, db database, countTables string) {
	where := "--var=DATABASE=" + db.address
	p.flow(where, "%samples")
	whole := p.read("raw/orders_07.csv")
	p.write("raw/orders_07.csv", whole+"00099,01/02/2024,Rope,1.5,stray\n")
	p.contains(p.exits(1, testenv.Flow(p.T), where), "raw/orders_07.csv:6")
	p.equal(db.query(countTables), "199")

	p.write("raw/orders_07.csv", whole)
	p.contains(p.build(where), "Done (1 step")
	p.equal(db.query(countTables), "200")

	p.equal(db.query("SELECT place, `2001` + `2004` FROM visitors_01 WHERE `2001` = 30010"), "Lyon, France|60050")
	p.equal(db.query("SELECT * FROM orders_01 WHERE amount_eur > 1.3 ORDER BY 1"), `00012|2024-01-25|Pipe, 2"|1.5`, "00013|2024-02-05|Paint, white|1.75")
	p.equal(db.query("SELECT shipped FROM shipments_01 WHERE NOT insured ORDER BY 1"), "2024-01-14", "2024-02-05")
	p.equal(db.query("SELECT substr(taken, 1, 19), humidity FROM sensor_01 WHERE temperature = 21.5"), "2024-01-02 01:00:00|22.5")
	p.equal(p.read("out/heavy.csv"), "sku,name,kg", `P1-3,"Paint, white",13.75`)

	for _, name := range []string{"pictures/blue.png", "pictures/green.png"} {
		p.build(where, "--var=PICTURE="+name)
		if fetched, _ := os.ReadDir(p.path("out/fetched/pictures")); len(fetched) != 1 || p.read("out/fetched/"+name) != p.read(name) {
			p.Errorf("%s came back changed, or with others: %v", name, fetched)
		}
	}
}
