<abi-corpus version='2.1' soname='libperfsym.so.1'>
  <elf-function-symbols>
    <elf-symbol name='perfsym_last_error' version='PERFSYM_1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='perfsym_options_free' version='PERFSYM_1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='perfsym_options_new' version='PERFSYM_1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='perfsym_options_set' version='PERFSYM_1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='perfsym_recording_free' version='PERFSYM_1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='perfsym_recording_next' version='PERFSYM_1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='perfsym_recording_open' version='PERFSYM_1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='perfsym_recording_space' version='PERFSYM_1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='perfsym_recording_warning' version='PERFSYM_1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='perfsym_space_clear' version='PERFSYM_1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='perfsym_space_copy' version='PERFSYM_1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='perfsym_space_free' version='PERFSYM_1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='perfsym_space_map' version='PERFSYM_1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='perfsym_space_mapping' version='PERFSYM_1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='perfsym_space_new' version='PERFSYM_1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='perfsym_space_resolve' version='PERFSYM_1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='perfsym_space_unwind' version='PERFSYM_1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='perfsym_stack_end' version='PERFSYM_1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='perfsym_stack_frame' version='PERFSYM_1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='perfsym_stack_free' version='PERFSYM_1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='perfsym_stack_size' version='PERFSYM_1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='perfsym_version' version='PERFSYM_1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
  </elf-function-symbols>
  <abi-instr address-size='64' path='build/src/CMakeFiles/perfsym.dir/Unity/unity_api_c_cxx.cxx' language='LANG_C_plus_plus_14'>
    <type-decl name='bool' size-in-bits='8' id='type-id-1'/>
    <type-decl name='char' size-in-bits='8' id='type-id-2'/>
    <type-decl name='double' size-in-bits='64' id='type-id-3'/>
    <enum-decl name='perfsym_status' id='type-id-4'>
      <underlying-type type-id='type-id-5'/>
      <enumerator name='PERFSYM_OK' value='0'/>
      <enumerator name='PERFSYM_ERROR_ARGUMENT' value='1'/>
      <enumerator name='PERFSYM_ERROR_SYSTEM' value='2'/>
      <enumerator name='PERFSYM_ERROR_FORMAT' value='3'/>
      <enumerator name='PERFSYM_ERROR_MEMORY' value='4'/>
    </enum-decl>
    <type-decl name='float' size-in-bits='32' id='type-id-6'/>
    <type-decl name='int' size-in-bits='32' id='type-id-7'/>
    <type-decl name='long double' size-in-bits='128' id='type-id-8'/>
    <type-decl name='long int' size-in-bits='64' id='type-id-9'/>
    <type-decl name='long long int' size-in-bits='64' id='type-id-10'/>
    <class-decl name='perfsym_frame' size-in-bits='448' is-struct='yes' visibility='default' id='type-id-11'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='ip' type-id='type-id-12' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='vaddr' type-id='type-id-12' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='dso' type-id='type-id-13' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='sym' type-id='type-id-13' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='file' type-id='type-id-13' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='reason' type-id='type-id-13' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='line' type-id='type-id-14' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='416'>
        <var-decl name='has_vaddr' type-id='type-id-15' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='424'>
        <var-decl name='inlined' type-id='type-id-15' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='perfsym_mapping' size-in-bits='448' is-struct='yes' visibility='default' id='type-id-16'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='start' type-id='type-id-12' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='length' type-id='type-id-12' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='offset' type-id='type-id-12' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='path' type-id='type-id-13' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='file' type-id='type-id-13' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='bias' type-id='type-id-12' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='has_bias' type-id='type-id-15' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='392'>
        <var-decl name='has_code' type-id='type-id-15' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='perfsym_register' size-in-bits='128' is-struct='yes' visibility='default' id='type-id-17'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='number' type-id='type-id-12' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='value' type-id='type-id-12' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='perfsym_sample' size-in-bits='448' is-struct='yes' visibility='default' id='type-id-18'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='pid' type-id='type-id-19' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='32'>
        <var-decl name='tid' type-id='type-id-19' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='cpu' type-id='type-id-19' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='time' type-id='type-id-12' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='period' type-id='type-id-12' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='comm' type-id='type-id-13' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='event' type-id='type-id-13' visibility='default'/>
      </data-member>
    </class-decl>
    <typedef-decl name='_Atomic_word' type-id='type-id-7' id='type-id-20'/>
    <typedef-decl name='__int32_t' type-id='type-id-7' id='type-id-21'/>
    <typedef-decl name='__uint32_t' type-id='type-id-22' id='type-id-23'/>
    <typedef-decl name='__uint64_t' type-id='type-id-24' id='type-id-25'/>
    <typedef-decl name='__uint8_t' type-id='type-id-26' id='type-id-27'/>
    <typedef-decl name='int32_t' type-id='type-id-21' id='type-id-19'/>
    <typedef-decl name='perfsym_frame' type-id='type-id-11' id='type-id-28'/>
    <typedef-decl name='perfsym_mapping' type-id='type-id-16' id='type-id-29'/>
    <typedef-decl name='perfsym_register' type-id='type-id-17' id='type-id-30'/>
    <typedef-decl name='perfsym_sample' type-id='type-id-18' id='type-id-31'/>
    <typedef-decl name='perfsym_status' type-id='type-id-4' id='type-id-32'/>
    <typedef-decl name='uint32_t' type-id='type-id-23' id='type-id-14'/>
    <typedef-decl name='uint64_t' type-id='type-id-25' id='type-id-12'/>
    <typedef-decl name='uint8_t' type-id='type-id-27' id='type-id-15'/>
    <type-decl name='unnamed-enum-underlying-type-32' is-anonymous='yes' size-in-bits='32' alignment-in-bits='32' id='type-id-5'/>
    <type-decl name='unsigned char' size-in-bits='8' id='type-id-26'/>
    <type-decl name='unsigned int' size-in-bits='32' id='type-id-22'/>
    <type-decl name='unsigned long int' size-in-bits='64' id='type-id-24'/>
    <pointer-type-def type-id='type-id-20' size-in-bits='64' id='type-id-33'/>
    <reference-type-def kind='rvalue' type-id='type-id-1' size-in-bits='64' id='type-id-34'/>
    <pointer-type-def type-id='type-id-2' size-in-bits='64' id='type-id-35'/>
    <qualified-type-def type-id='type-id-2' const='yes' id='type-id-36'/>
    <reference-type-def kind='lvalue' type-id='type-id-36' size-in-bits='64' id='type-id-37'/>
    <pointer-type-def type-id='type-id-36' size-in-bits='64' id='type-id-13'/>
    <qualified-type-def type-id='type-id-7' const='yes' id='type-id-38'/>
    <reference-type-def kind='lvalue' type-id='type-id-38' size-in-bits='64' id='type-id-39'/>
    <qualified-type-def type-id='type-id-28' const='yes' id='type-id-40'/>
    <pointer-type-def type-id='type-id-40' size-in-bits='64' id='type-id-41'/>
    <qualified-type-def type-id='type-id-29' const='yes' id='type-id-42'/>
    <pointer-type-def type-id='type-id-42' size-in-bits='64' id='type-id-43'/>
    <pointer-type-def type-id='type-id-43' size-in-bits='64' id='type-id-44'/>
    <qualified-type-def type-id='type-id-17' const='yes' id='type-id-45'/>
    <qualified-type-def type-id='type-id-30' const='yes' id='type-id-46'/>
    <pointer-type-def type-id='type-id-45' size-in-bits='64' id='type-id-47'/>
    <pointer-type-def type-id='type-id-46' size-in-bits='64' id='type-id-48'/>
    <qualified-type-def type-id='type-id-31' const='yes' id='type-id-49'/>
    <pointer-type-def type-id='type-id-49' size-in-bits='64' id='type-id-50'/>
    <pointer-type-def type-id='type-id-50' size-in-bits='64' id='type-id-51'/>
    <qualified-type-def type-id='type-id-24' const='yes' id='type-id-52'/>
    <reference-type-def kind='lvalue' type-id='type-id-52' size-in-bits='64' id='type-id-53'/>
    <pointer-type-def type-id='type-id-7' size-in-bits='64' id='type-id-54'/>
    <pointer-type-def type-id='type-id-55' size-in-bits='64' id='type-id-56'/>
    <reference-type-def kind='lvalue' type-id='type-id-56' size-in-bits='64' id='type-id-57'/>
    <pointer-type-def type-id='type-id-58' size-in-bits='64' id='type-id-59'/>
    <reference-type-def kind='lvalue' type-id='type-id-59' size-in-bits='64' id='type-id-60'/>
    <pointer-type-def type-id='type-id-11' size-in-bits='64' id='type-id-61'/>
    <pointer-type-def type-id='type-id-16' size-in-bits='64' id='type-id-62'/>
    <pointer-type-def type-id='type-id-22' size-in-bits='64' id='type-id-63'/>
    <pointer-type-def type-id='type-id-24' size-in-bits='64' id='type-id-64'/>
    <pointer-type-def type-id='type-id-65' size-in-bits='64' id='type-id-66'/>
    <reference-type-def kind='lvalue' type-id='type-id-66' size-in-bits='64' id='type-id-67'/>
    <pointer-type-def type-id='type-id-68' size-in-bits='64' id='type-id-69'/>
    <reference-type-def kind='lvalue' type-id='type-id-69' size-in-bits='64' id='type-id-70'/>
    <qualified-type-def type-id='type-id-20' volatile='yes' id='type-id-71'/>
    <pointer-type-def type-id='type-id-71' size-in-bits='64' id='type-id-72'/>
    <type-decl name='variadic parameter type' id='type-id-73'/>
    <type-decl name='void' id='type-id-68'/>
    <namespace-decl name='std'>
      <typedef-decl name='size_t' type-id='type-id-24' id='type-id-74'/>
    </namespace-decl>
    <function-decl name='perfsym_version' mangled-name='perfsym_version' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='perfsym_version@@PERFSYM_1'>
      <return type-id='type-id-13'/>
    </function-decl>
    <function-decl name='perfsym_last_error' mangled-name='perfsym_last_error' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='perfsym_last_error@@PERFSYM_1'>
      <return type-id='type-id-13'/>
    </function-decl>
    <function-decl name='perfsym_options_new' mangled-name='perfsym_options_new' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='perfsym_options_new@@PERFSYM_1'>
      <return type-id='type-id-32'/>
    </function-decl>
    <function-decl name='perfsym_options_set' mangled-name='perfsym_options_set' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='perfsym_options_set@@PERFSYM_1'>
      <parameter type-id='type-id-13' name='name'/>
      <parameter type-id='type-id-13' name='value'/>
      <return type-id='type-id-32'/>
    </function-decl>
    <function-decl name='perfsym_options_free' mangled-name='perfsym_options_free' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='perfsym_options_free@@PERFSYM_1'>
      <return type-id='type-id-68'/>
    </function-decl>
    <function-decl name='perfsym_stack_size' mangled-name='perfsym_stack_size' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='perfsym_stack_size@@PERFSYM_1'>
      <return type-id='type-id-74'/>
    </function-decl>
    <function-decl name='perfsym_stack_frame' mangled-name='perfsym_stack_frame' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='perfsym_stack_frame@@PERFSYM_1'>
      <parameter type-id='type-id-74' name='index'/>
      <return type-id='type-id-41'/>
    </function-decl>
    <function-decl name='perfsym_stack_end' mangled-name='perfsym_stack_end' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='perfsym_stack_end@@PERFSYM_1'>
      <return type-id='type-id-13'/>
    </function-decl>
    <function-decl name='perfsym_stack_free' mangled-name='perfsym_stack_free' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='perfsym_stack_free@@PERFSYM_1'>
      <return type-id='type-id-68'/>
    </function-decl>
    <function-decl name='perfsym_space_new' mangled-name='perfsym_space_new' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='perfsym_space_new@@PERFSYM_1'>
      <return type-id='type-id-32'/>
    </function-decl>
    <function-decl name='perfsym_space_copy' mangled-name='perfsym_space_copy' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='perfsym_space_copy@@PERFSYM_1'>
      <return type-id='type-id-32'/>
    </function-decl>
    <function-decl name='perfsym_space_map' mangled-name='perfsym_space_map' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='perfsym_space_map@@PERFSYM_1'>
      <parameter type-id='type-id-12' name='start'/>
      <parameter type-id='type-id-12' name='length'/>
      <parameter type-id='type-id-12' name='offset'/>
      <parameter type-id='type-id-13' name='path'/>
      <parameter type-id='type-id-13' name='build_id'/>
      <return type-id='type-id-32'/>
    </function-decl>
    <function-decl name='perfsym_space_clear' mangled-name='perfsym_space_clear' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='perfsym_space_clear@@PERFSYM_1'>
      <return type-id='type-id-68'/>
    </function-decl>
    <function-decl name='perfsym_space_mapping' mangled-name='perfsym_space_mapping' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='perfsym_space_mapping@@PERFSYM_1'>
      <parameter type-id='type-id-74' name='index'/>
      <parameter type-id='type-id-44' name='mapping'/>
      <return type-id='type-id-32'/>
    </function-decl>
    <function-decl name='perfsym_space_resolve' mangled-name='perfsym_space_resolve' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='perfsym_space_resolve@@PERFSYM_1'>
      <parameter type-id='type-id-12' name='address'/>
      <return type-id='type-id-32'/>
    </function-decl>
    <function-decl name='perfsym_space_unwind' mangled-name='perfsym_space_unwind' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='perfsym_space_unwind@@PERFSYM_1'>
      <parameter type-id='type-id-13' name='architecture'/>
      <parameter type-id='type-id-12' name='ip'/>
      <parameter type-id='type-id-48' name='registers'/>
      <parameter type-id='type-id-74' name='register_count'/>
      <parameter type-id='type-id-69' name='memory'/>
      <parameter type-id='type-id-74' name='memory_size'/>
      <return type-id='type-id-32'/>
    </function-decl>
    <function-decl name='perfsym_space_free' mangled-name='perfsym_space_free' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='perfsym_space_free@@PERFSYM_1'>
      <return type-id='type-id-68'/>
    </function-decl>
    <function-decl name='perfsym_recording_open' mangled-name='perfsym_recording_open' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='perfsym_recording_open@@PERFSYM_1'>
      <parameter type-id='type-id-13' name='path'/>
      <return type-id='type-id-32'/>
    </function-decl>
    <function-decl name='perfsym_recording_next' mangled-name='perfsym_recording_next' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='perfsym_recording_next@@PERFSYM_1'>
      <parameter type-id='type-id-51' name='sample'/>
      <return type-id='type-id-32'/>
    </function-decl>
    <function-decl name='perfsym_recording_space' mangled-name='perfsym_recording_space' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='perfsym_recording_space@@PERFSYM_1'>
      <return type-id='type-id-32'/>
    </function-decl>
    <function-decl name='perfsym_recording_warning' mangled-name='perfsym_recording_warning' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='perfsym_recording_warning@@PERFSYM_1'>
      <parameter type-id='type-id-74' name='index'/>
      <return type-id='type-id-13'/>
    </function-decl>
    <function-decl name='perfsym_recording_free' mangled-name='perfsym_recording_free' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='perfsym_recording_free@@PERFSYM_1'>
      <return type-id='type-id-68'/>
    </function-decl>
    <namespace-decl name='perfsym'>
      <namespace-decl name='core'>
        <class-decl name='Image' visibility='default' is-declaration-only='yes' id='type-id-55'/>
        <class-decl name='TracePlayer' visibility='default' is-declaration-only='yes' id='type-id-58'/>
      </namespace-decl>
    </namespace-decl>
    <function-type size-in-bits='64' id='type-id-65'>
      <parameter type-id='type-id-69'/>
      <return type-id='type-id-68'/>
    </function-type>
  </abi-instr>
</abi-corpus>
