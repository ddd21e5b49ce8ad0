// Registers the passes, and turns findings into the host's diagnostics.
#include "smemfix.h"

#include <llvm/Config/llvm-config.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/DiagnosticInfo.h>
#include <llvm/IR/Module.h>
#include <llvm/Passes/PassBuilder.h>
#if LLVM_VERSION_MAJOR >= 22
#include <llvm/Plugins/PassPlugin.h>
#else
#include <llvm/Passes/PassPlugin.h>
#endif

#include <cstdlib>
#include <memory>
#include <string>

using namespace llvm;

namespace {

constexpr const char *passName = "smemfix";

// The host's diagnostics each need a function, even for a finding about an unused global.
const Function *functionOf(const smemfix_finding &finding, const Module &module) {
    const Value *value = unwrap(finding.value);
    if (const auto *instruction = dyn_cast_or_null<Instruction>(value))
        return instruction->getFunction();
    if (value)
        return cast<Function>(value);
    const auto defined = find_if(module, [](const Function &each) { return !each.empty(); });
    return defined == module.end() ? nullptr : &*defined;
}

DiagnosticLocation locationOf(const smemfix_finding &finding, const Function &function) {
    const auto *instruction = dyn_cast_or_null<Instruction>(unwrap(finding.value));
    if (instruction && instruction->getDebugLoc())
        return instruction->getDebugLoc();
    DISubprogram *subprogram = function.getSubprogram();
    if (subprogram && finding.line && subprogram->getFilename() == finding.file)
        return DebugLoc(
            DILocation::get(function.getContext(), finding.line, finding.column, subprogram));
    return subprogram;
}

void diagnose(const smemfix_finding &finding, Module &module) {
    LLVMContext &context = module.getContext();
    std::string text = std::string(finding.message) + " [" + finding.rule + "]";
    if (*finding.note)
        text.append("\n  note: ").append(finding.note);
    if (*finding.help)
        text.append("\n  help: ").append(finding.help);
    const Function *function = functionOf(finding, module);
    if (!function) {
        if (finding.severity != SMEMFIX_NOTE)
            context.diagnose(DiagnosticInfoGeneric(
                text, finding.severity == SMEMFIX_ERROR ? DS_Error : DS_Warning));
        return;
    }
    const DiagnosticLocation location = locationOf(finding, *function);
    if (finding.severity == SMEMFIX_ERROR)
        context.diagnose(DiagnosticInfoUnsupported(*function, text, location));
    else if (finding.severity == SMEMFIX_WARNING)
        context.diagnose(DiagnosticInfoOptimizationFailure(passName, finding.rule, location,
                                                           &function->getEntryBlock())
                         << text);
    else
        context.diagnose(
            OptimizationRemark(passName, finding.rule, location, &function->getEntryBlock())
            << text);
}

// A host may stop at the first error, so those come last.
void diagnoseAll(const smemfix_report *report, Module &module) {
    for (const bool errors : {false, true})
        for (size_t i = 0; const smemfix_finding *finding = smemfix_report_finding(report, i); i++)
            if ((finding->severity == SMEMFIX_ERROR) == errors)
                diagnose(*finding, module);
}

class SmemFixPass : public PassInfoMixin<SmemFixPass> {
  public:
    SmemFixPass(bool isFix, smemfix_stage when, StringRef given = "")
        : repairs(isFix), stage(when), parameters(given) {}

    PreservedAnalyses run(Module &module, ModuleAnalysisManager & /*analyses*/) const {
        const std::unique_ptr<smemfix_options, void (*)(smemfix_options *)> options(
            smemfix_options_new(), smemfix_options_free);
        if (smemfix_options_parse(options.get(), std::getenv("SMEMFIX_OPTIONS")) != SMEMFIX_OK)
            return fail(module, Twine("SMEMFIX_OPTIONS: ") + smemfix_options_error(options.get()));
        if (smemfix_options_parse(options.get(), parameters.c_str()) != SMEMFIX_OK)
            return fail(module, smemfix_options_error(options.get()));
        smemfix_options_set_stage(options.get(), stage);

        smemfix_report *report = nullptr;
        if ((repairs ? smemfix_module_fix : smemfix_module_check)(wrap(&module), options.get(),
                                                                  &report) != SMEMFIX_OK)
            return fail(module, "out of memory");
        diagnoseAll(report, module);
        const bool changed = smemfix_report_changed(report);
        smemfix_report_free(report);
        return changed ? PreservedAnalyses::none() : PreservedAnalyses::all();
    }

    static StringRef name() {
        return passName;
    }

    // So that it runs at -O0 and under -opt-bisect-limit too.
    static bool isRequired() {
        return true;
    }

  private:
    static PreservedAnalyses fail(Module &module, const Twine &reason) {
        module.getContext().emitError("smemfix: " + reason);
        return PreservedAnalyses::none();
    }

    bool repairs;
    smemfix_stage stage;
    std::string parameters;
};

bool parsePass(StringRef text, ModulePassManager &passes,
               ArrayRef<PassBuilder::PipelineElement> /*inner*/) {
    if (!text.consume_front(passName))
        return false;
    const bool repairs = !text.consume_front("-check");
    if (!text.empty() && !(text.consume_front("<") && text.consume_back(">")))
        return false;
    passes.addPass(SmemFixPass(repairs, SMEMFIX_STAGE_ONLY, text));
    return true;
}

void addBeforeOptimization(ModulePassManager &passes, OptimizationLevel /*level*/) {
    passes.addPass(SmemFixPass(true, SMEMFIX_STAGE_BEFORE_OPTIMIZATION));
}

void addAfterOptimization(ModulePassManager &passes, OptimizationLevel /*level*/) {
    passes.addPass(SmemFixPass(true, SMEMFIX_STAGE_AFTER_OPTIMIZATION));
}

void registerPasses(PassBuilder &builder) {
    builder.registerPipelineParsingCallback(parsePass);
    builder.registerPipelineStartEPCallback(addBeforeOptimization);
    builder.registerOptimizerLastEPCallback(
        [](ModulePassManager &passes, OptimizationLevel level, ThinOrFullLTOPhase) {
            addAfterOptimization(passes, level);
        });
    // Linking brings together dynamic symbols that no one unit had.
    builder.registerFullLinkTimeOptimizationEarlyEPCallback(addBeforeOptimization);
    builder.registerFullLinkTimeOptimizationLastEPCallback(addAfterOptimization);
}

} // namespace

extern "C" LLVM_ATTRIBUTE_VISIBILITY_DEFAULT PassPluginLibraryInfo llvmGetPassPluginInfo() {
    PassPluginLibraryInfo info{};
    info.APIVersion = LLVM_PLUGIN_API_VERSION;
    info.PluginName = passName;
    info.PluginVersion = SMEMFIX_VERSION;
    info.RegisterPassBuilderCallbacks = registerPasses;
    return info;
}
