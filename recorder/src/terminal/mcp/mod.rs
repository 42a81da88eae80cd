//! `takeback mcp`: a server on standard input and output, through which an agent looks after its own work.

mod tools;

use std::path::{Path, PathBuf};

use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation,
    ListToolsResult, PaginatedRequestParams, ServerCapabilities, ServerConfig, Tool,
    ToolAnnotations,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};
use tools::TOOLS;

use crate::base::error::{ErrorKind, Result};
use crate::base::text::show;

type Answer<T> = std::result::Result<T, ErrorData>;

struct Server {
    directory: PathBuf,
    session: Option<String>,
}

pub(super) fn serve(directory: &Path, session: Option<String>) -> Result<u8> {
    let server = Server { directory: directory.to_owned(), session };
    let failed =
        |error: String| ErrorKind::System.error(format!("the MCP connection failed: {error}"));

    // One thread, so calls are carried out in the order in which they come.
    let runtime = tokio::runtime::Builder::new_current_thread().enable_time().build()?;
    let outcome = runtime.block_on(async {
        let streams = (tokio::io::stdin(), tokio::io::stdout());
        let service = server.serve(streams).await.map_err(|it| failed(it.to_string()))?;
        service.waiting().await.map(|_| 0).map_err(|it| failed(it.to_string()))
    });
    // A read of standard input may never return.
    runtime.shutdown_background();
    outcome
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("takeback", env!("CARGO_PKG_VERSION")))
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Answer<ListToolsResult> {
        let described = TOOLS.iter().map(|tool| {
            let hints = ToolAnnotations::new().read_only(tool.only_reads).open_world(false);
            Tool::new(tool.name, tool.description, tool.schema()).with_annotations(hints)
        });
        Ok(ListToolsResult::with_all_items(described.collect()))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        _: RequestContext<RoleServer>,
    ) -> Answer<CallToolResponse> {
        let unknown = || {
            ErrorData::invalid_params(format!("there is no tool {}", show(&*request.name)), None)
        };
        let tool = TOOLS.iter().find(|tool| tool.name == request.name).ok_or_else(unknown)?;

        let input = request.arguments.unwrap_or_default();
        Ok(match tool.call(input, &self.directory, self.session.as_deref()) {
            Ok(text) => CallToolResult::success(vec![ContentBlock::text(text)]),
            Err(error) => CallToolResult::error(vec![ContentBlock::text(error.to_string())]),
        }
        .into())
    }
}
