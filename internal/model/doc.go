// Package model holds the test of flow's four guarantees, and no code of the product. It makes random workflows, drives
// the built program through random histories, and after every command compares the outputs with what it works out itself.
//
// workflow_test.go has the shapes of step, action_test.go what can happen to them, and check_test.go the guarantees.
package model
