"""An MCP server built with the official SDK. It notes each refund in the file `ledger`."""

from mcp.server.mcpserver import MCPServer
from mcp.types import ToolAnnotations

server = MCPServer("shop", log_level="ERROR")


@server.tool(annotations=ToolAnnotations(destructive_hint=True))
def refund(amount: float) -> float:
    with open("ledger", "a") as ledger:
        print(amount, file=ledger)
    return amount


server.run()
