// Usage: node langgraph.mjs DATABASE STEPS RUNS
// Runs a chain of empty durable steps, and prints the last run's milliseconds.
import { Annotation, END, START, StateGraph } from "@langchain/langgraph";
import { SqliteSaver } from "@langchain/langgraph-checkpoint-sqlite";

const [database, steps, runs] = [process.argv[2], Number(process.argv[3]), Number(process.argv[4])];
const checkpointer = SqliteSaver.fromConnString(database);
checkpointer.db.pragma("journal_mode=WAL");
checkpointer.db.pragma("synchronous=FULL");

const graph = new StateGraph(Annotation.Root({ count: Annotation() }));
for (let i = 0; i < steps; i++) {
  graph.addNode(`step${i}`, ({ count }) => ({ count: count + 1 }));
  graph.addEdge(i === 0 ? START : `step${i - 1}`, `step${i}`);
}
const chain = graph.addEdge(`step${steps - 1}`, END).compile({ checkpointer });

let took;
for (let run = 0; run < runs; run++) {
  const began = performance.now();
  const options = { configurable: { thread_id: `run${run}` }, durability: "sync", recursionLimit: steps + 1 };
  const { count } = await chain.invoke({ count: 0 }, options);
  if (count !== steps) throw new Error(`${count} of ${steps} steps ran`);
  took = performance.now() - began;
}
console.log(took);
